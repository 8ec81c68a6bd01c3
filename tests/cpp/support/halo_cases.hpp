// Random halos, checked against pad() of the body.
#pragma once

#include <cstring>

#include "rules/body.hpp"
#include "rules/modes.hpp"
#include "support/copy_cases.hpp"

namespace ndpad::test {

struct HaloCase {
  Layout layout;
  Spec spec;
};

inline Side random_halo_side(Random& random, Mode mode, const Scalar& value) {
  return {random.between(0, random.pick<std::int64_t>({1, 2, 2, 3, 9, 60})), mode, value,
          random.one_in(2) ? whole_axis : random.between(1, 9)};
}

inline void add_poles_or_channel_fill(Random& random, Spec& spec, Dims& shape, bool computes,
                                      DType dtype) {
  const auto axis = [&] { return static_cast<std::size_t>(random.between(0, shape.size() - 1)); };
  if (random.one_in(4)) {
    spec.lon_axis = axis();
    shape[*spec.lon_axis] += shape[*spec.lon_axis] % 2;
    auto& [before, after] = spec.axes[axis()];
    for (Side* side : {&before, &after}) {
      if (!random.one_in(4)) side->mode = random.pick({Mode::pole, Mode::pole_reflect});
    }
  }
  if (random.one_in(6)) {
    spec.fill = {axis(), {}};
    spec.axes[spec.fill->axis] = {};
    for (std::int64_t i = 0; i < shape[spec.fill->axis]; ++i) {
      spec.fill->values.push_back(computes ? Scalar(i % 9) : random_fill(random, dtype));
    }
  }
}

inline HaloCase random_halo_case(Random& random, bool computes, std::int64_t fewest_bytes,
                                 std::int64_t most_bytes) {
  for (;;) {
    const DType dtype =
        computes
            ? random.pick({dtype_of<std::int8_t>(), dtype_of<float16>(), dtype_of<std::int32_t>(),
                           dtype_of<float>(), dtype_of<double>(), dtype_of<std::complex<double>>()})
            : DType{Kind::opaque, random.pick<std::int64_t>({1, 2, 3, 4, 4, 8, 16, 70})};
    const auto random_mode = [&] {
      if (computes && random.one_in(2)) {
        return random.pick({Mode::antisymmetric, Mode::antisymmetric, Mode::linear_ramp,
                            Mode::maximum, Mode::mean, Mode::median, Mode::reflect_odd,
                            Mode::symmetric_odd, Mode::dirichlet, Mode::neumann});
      }
      return random.pick({Mode::constant, Mode::edge, Mode::reflect, Mode::symmetric, Mode::wrap});
    };
    const Mode usual = random_mode();
    const auto side = [&] {
      return random_halo_side(
          random, random.one_in(2) ? usual : random_mode(),
          computes ? Scalar(random.between(-9, 9)) : random_fill(random, dtype));
    };
    Dims shape;
    Spec spec;
    for (std::int64_t rank = random.between(1, 4); rank > 0; --rank) {
      const std::int64_t largest =
          random.pick<std::int64_t>({2, 4, 9, 70, fewest_bytes / 50 + 300});
      shape.push_back(random.one_in(60) ? 0 : random.between(1, largest));
      spec.axes.push_back(random.one_in(4) ? AxisSpec{} : AxisSpec{side(), side()});
    }
    add_poles_or_channel_fill(random, spec, shape, computes, dtype);
    if (computes && spec.lon_axis && random.one_in(2)) add_negation(random, shape, spec);
    try {
      const Dims padded = output_shape(shape, spec);
      check_halo(padded, spec);
      const std::int64_t bytes = dense_bytes(padded, dtype.size);
      if (bytes >= fewest_bytes && bytes <= most_bytes)
        return {random.layout(dtype, padded, false), spec};
    } catch (const Error&) {
      continue;  // An empty axis to extend, or a pole where none can be.
    }
  }
}

inline View body_of(const View& array, const Spec& spec) {
  std::vector<Widths> widths;
  for (const auto& [before, after] : spec.axes) widths.push_back({before.width, after.width});
  return unpad(array, widths);
}

// `pad_into` gives the expected bits, in a copy of all the memory around the array. The border
// starts as random bytes, so any use of it shows.
template <class Fill, class Pad>
void check_halos(int count, bool computes, std::int64_t fewest_bytes, std::int64_t most_bytes,
                 Fill fill, Pad pad_into) {
  for (int seed = 0; seed < scaled(count); ++seed) {
    Random random(seed);
    const HaloCase chosen = random_halo_case(random, computes, fewest_bytes, most_bytes);
    const Layout& layout = chosen.layout;
    const Spec& spec = chosen.spec;
    const GuardedArray array(layout, random);
    const View body = body_of(array.view, spec);
    if (computes) {
      // Finite numbers, since the bits of a NaN that is computed are not defined.
      for_each_index(body.layout.shape, [&](const Dims& index) {
        const Scalar value = Scalar(random.between(-99, 99)).to(layout.dtype);
        const std::int64_t offset =
            static_cast<std::byte*>(body.data) - static_cast<std::byte*>(array.view.data);
        std::memcpy(array.at(index) + offset, value.bytes(), layout.dtype.size);
      });
    }
    std::vector<std::byte> expected(array.memory.begin(), array.memory.end());
    set_num_threads(random.between(1, 4));
    pad_into(
        body, spec,
        View{expected.data() + (static_cast<std::byte*>(array.view.data) - array.memory.data()),
             layout});
    fill(array.view, spec);
    ASSERT_EQ(std::memcmp(expected.data(), array.memory.data(), expected.size()), 0)
        << "seed " << seed << ": " << describe(body.layout, spec, layout);
  }
}

}  // namespace ndpad::test
