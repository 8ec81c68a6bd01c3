// Random crops in the computing modes, against a slice of the pad by the positive widths.
#pragma once

#include <cstring>

#include "rules/modes.hpp"
#include "rules/numbers.hpp"
#include "rules/shape.hpp"
#include "support/compute_cases.hpp"

namespace ndpad::test {

inline Spec without_crops(Spec spec) {
  for (auto& [before, after] : spec.axes) {
    for (Side* side : {&before, &after}) side->width = std::max<std::int64_t>(side->width, 0);
  }
  return spec;
}

inline std::pair<Dims, Spec> random_cropped_request(Random& random, std::int64_t most_cells) {
  for (;;) {
    auto [shape, spec] = random_computing_request(random, most_cells);
    spec = without_crops(spec);
    for (auto& [before, after] : spec.axes) {
      if (random.one_in(4)) (random.one_in(2) ? before : after).mode = Mode::linear_ramp;
    }
    if (random.one_in(5)) add_poles(random, shape, spec);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      auto& [before, after] = spec.axes[axis];
      if (!spec.fill && random.one_in(12)) {
        before = after = {};
        spec.fill = {axis, {}};
        for (std::int64_t i = 0; i < shape[axis]; ++i) spec.fill->values.emplace_back(i % 9);
      } else if (!random.one_in(4)) {
        auto [cropped, other] =
            random.one_in(2) ? std::tie(before, after) : std::tie(after, before);
        const std::int64_t reach = random.one_in(2) ? shape[axis] : other.width + 1;
        cropped.width = random.between(1, reach) - shape[axis] - other.width;
      }
    }
    if (spec.lon_axis && random.one_in(2)) add_negation(random, shape, spec);
    try {
      if (dense_bytes(output_shape(shape, without_crops(spec)), 1) <= most_cells) {
        return {shape, spec};
      }
    } catch (const Error&) {
      continue;  // A pole opposite a computed border, or longitudes that are channels.
    }
  }
}

// Calls by_pad(input, spec, output, stage_bytes). The values are such that a ramp often has a flat
// line or two, and that sums do not depend on their order.
template <class T, class Pad>
void check_crops(int count, std::int64_t most_cells, Pad by_pad) {
  for (int seed = 0; seed < scaled(count); ++seed) {
    Random random(seed);
    const auto request = random_cropped_request(random, most_cells);
    const Dims& shape = request.first;
    const Spec& spec = request.second;
    const GuardedArray input(random.layout(dtype_of<T>(), shape, true), random);
    const GuardedArray output(random.layout(dtype_of<T>(), output_shape(shape, spec), false),
                              random);
    const auto range = random.pick<std::int64_t>({30, 300, 3000});
    for_each_index(shape, [&](const Dims& index) {
      store(input.at(index), static_cast<T>(random.between(-range, range)));
    });
    const Array whole = pad(input.view, without_crops(spec));
    std::vector<std::byte> expected(output.memory.begin(), output.memory.end());
    for_each_index(output.view.layout.shape, [&](const Dims& index) {
      Dims place = index;
      for (std::size_t axis = 0; axis < place.size(); ++axis) {
        place[axis] -= std::min<std::int64_t>(spec.axes[axis].before.width, 0);
      }
      store(&expected[output.at(index) - output.memory.data()], whole.at<T>(place));
    });
    by_pad(input.view, spec, output.view, most_cells / random.pick({1, 10, 100, 1000}) + 1);
    ASSERT_EQ(std::memcmp(expected.data(), output.memory.data(), expected.size()), 0)
        << "seed " << seed << ": " << describe(input.view.layout, spec, output.view.layout);
  }
}

}  // namespace ndpad::test
