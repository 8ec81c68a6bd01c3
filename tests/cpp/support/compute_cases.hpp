// Random requests that mix the computing modes with the others.
#pragma once

#include <utility>

#include "support/common.hpp"

namespace ndpad::test {

inline Side random_computing_side(Random& random) {
  const std::int64_t width = random.between(0, random.pick<std::int64_t>({1, 3, 12, 40}));
  const Mode mode =
      random.pick({Mode::constant, Mode::edge, Mode::reflect, Mode::wrap, Mode::linear_ramp,
                   Mode::maximum, Mode::minimum, Mode::mean, Mode::median, Mode::reflect_odd,
                   Mode::symmetric_odd, Mode::antisymmetric, Mode::dirichlet, Mode::neumann});
  return {random.one_in(6) ? -width : width, mode, random.between(-9, 9),
          random.one_in(2) ? whole_axis : random.between(1, 9)};
}

inline std::pair<Dims, Spec> random_computing_request(Random& random, std::int64_t most_cells) {
  for (;;) {
    Dims shape;
    Spec spec;
    double cells = 1;
    for (std::int64_t rank = random.between(1, 4); rank > 0; --rank) {
      const std::int64_t size =
          random.between(1, random.pick<std::int64_t>({3, 9, 40, 1500, 80000}));
      const AxisSpec axis =
          random.one_in(4) ? AxisSpec{}
                           : AxisSpec{random_computing_side(random), random_computing_side(random)};
      const std::int64_t padded = size + axis.before.width + axis.after.width;
      cells *= padded > 0 ? static_cast<double>(std::max(size, padded)) : 1e18;
      shape.push_back(size);
      spec.axes.push_back(axis);
    }
    if (cells <= static_cast<double>(most_cells)) return {shape, spec};
  }
}

}  // namespace ndpad::test
