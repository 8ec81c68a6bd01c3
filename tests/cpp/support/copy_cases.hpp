// Random requests in the copying modes, and an element-by-element reference.
#pragma once

#include <cstring>

#include "rules/modes.hpp"
#include "rules/shape.hpp"
#include "support/common.hpp"

namespace ndpad::test {

struct CopyCase {
  Layout input;
  Spec spec;
  Layout output;
};

inline Side random_side(Random& random, std::int64_t size, Mode mode, const Scalar& value) {
  const std::int64_t reach = random.pick<std::int64_t>({0, 1, 2, 4, 9, 40, size, 3 * size + 40});
  const std::int64_t width = random.between(0, reach);
  return {random.one_in(10) ? -width : width, size == 0 ? Mode::constant : mode, value};
}

inline Scalar random_fill(Random& random, DType dtype) {
  std::vector<std::byte> bytes(dtype.size);
  if (!random.one_in(3)) random.fill(bytes);
  return {dtype, bytes.data()};
}

inline Spec random_spec(Random& random, const Dims& shape, DType dtype) {
  const auto random_mode = [&] {
    if (random.one_in(20)) return Mode::empty;
    return random.pick({Mode::constant, Mode::edge, Mode::reflect, Mode::symmetric, Mode::wrap});
  };
  const bool mixed = random.one_in(2);
  const Mode mode = random_mode();
  const Scalar fill = random_fill(random, dtype);
  Spec spec;
  for (const std::int64_t size : shape) {
    const auto side = [&] {
      return random_side(random, size, mixed && random.one_in(2) ? random_mode() : mode,
                         mixed ? random_fill(random, dtype) : fill);
    };
    spec.axes.push_back(random.one_in(3) ? AxisSpec{} : AxisSpec{side(), side()});
  }
  return spec;
}

inline void add_rare_options(Random& random, Dims& shape, DType dtype, Spec& spec) {
  if (random.one_in(6)) {
    add_poles(random, shape, spec);
  } else if (random.one_in(5)) {
    add_interior(random, spec, random_fill(random, dtype));
  }
  if (shape.empty() || !random.one_in(5)) return;
  const std::size_t axis = random.between(0, std::ssize(shape) - 1);
  if (shape[axis] > 3000) return;
  spec.axes[axis] = {};
  if (!spec.interior.empty()) spec.interior[axis] = 0;
  spec.fill = {axis, {}};
  std::generate_n(std::back_inserter(spec.fill->values), shape[axis],
                  [&] { return random_fill(random, dtype); });
}

inline CopyCase random_copy_case(Random& random, std::int64_t fewest_bytes,
                                 std::int64_t most_bytes) {
  for (;;) {
    const DType dtype{Kind::opaque,
                      random.pick<std::int64_t>({1, 1, 2, 3, 4, 4, 4, 8, 12, 16, 70})};
    Dims shape;
    for (std::int64_t rank = random.between(0, 5); rank > 0; --rank) {
      const std::int64_t largest = random.pick<std::int64_t>({1, 4, 8, 20, 70, 300, 3000, 70000});
      shape.push_back(random.one_in(60) ? 0 : random.between(1, largest));
    }
    Spec spec = random_spec(random, shape, dtype);
    add_rare_options(random, shape, dtype, spec);
    try {
      const Dims padded = output_shape(shape, spec);
      const std::int64_t bytes = dense_bytes(padded, dtype.size);
      if (bytes < fewest_bytes || bytes > most_bytes) continue;
      const Layout input = random.layout(dtype, shape, true);
      const Extent extent = extent_of(input);
      if (extent.end - extent.begin > 8 * most_bytes) continue;
      const Order order = random.pick({Order::keep, Order::keep, Order::c, Order::fortran});
      return {input, spec,
              random.one_in(4) ? random.layout(dtype, padded, false)
                               : result_layout(input, padded, order)};
    } catch (const Error&) {
      continue;  // Cropped below zero, or absurdly large.
    }
  }
}

// Null where the mode is `empty`.
inline const std::byte* expected_element(const GuardedArray& input, const Spec& spec, Dims index) {
  const Dims& shape = input.view.layout.shape;
  bool is_across_the_globe = false;
  for (std::size_t axis = index.size(); axis-- > 0;) {
    const std::int64_t step = interior_of(spec, axis) + 1;
    const std::int64_t size = shape[axis] == 0 ? 0 : (shape[axis] - 1) * step + 1;
    const std::int64_t position = index[axis] - spec.axes[axis].before.width;
    index[axis] = position / step;
    if (position >= 0 && position < size && position % step == 0) continue;
    const Side& side = position < 0 ? spec.axes[axis].before : spec.axes[axis].after;
    if (side.mode == Mode::empty) return nullptr;
    if (side.mode == Mode::constant) {
      return (spec.fill ? spec.fill->values[index[spec.fill->axis]] : side.value).bytes();
    }
    index[axis] = reference_source(side.mode, size, position);
    if (is_pole(side.mode)) {
      is_across_the_globe = reference_is_mirrored(side.mode == Mode::pole_reflect, size, position);
    }
  }
  if (is_across_the_globe) {
    const std::size_t lon = *spec.lon_axis;
    index[lon] = (index[lon] + shape[lon] / 2) % shape[lon];
  }
  return input.at(index);
}

// Compares all the memory around the output too, which must not change.
template <class Draw, class Pad>
void check_cases(int count, Draw draw, Pad pad) {
  for (int seed = 0; seed < scaled(count); ++seed) {
    Random random(seed);
    const CopyCase chosen = draw(random);
    const GuardedArray input(chosen.input, random);
    const GuardedArray output(chosen.output, random);
    std::vector<std::byte> expected(output.memory.begin(), output.memory.end());
    set_num_threads(random.between(1, 5));
    pad(input.view, chosen.spec, output.view);
    for_each_index(chosen.output.shape, [&](const Dims& index) {
      const std::byte* element = expected_element(input, chosen.spec, index);
      std::memcpy(&expected[output.at(index) - output.memory.data()],
                  element == nullptr ? output.at(index) : element, chosen.input.dtype.size);
    });
    ASSERT_EQ(std::memcmp(expected.data(), output.memory.data(), expected.size()), 0)
        << "seed " << seed << ": " << describe(chosen.input, chosen.spec, chosen.output);
  }
}

template <class Pad>
void check_copies(int count, std::int64_t fewest_bytes, std::int64_t most_bytes, Pad pad) {
  check_cases(
      count, [&](Random& random) { return random_copy_case(random, fewest_bytes, most_bytes); },
      pad);
}

}  // namespace ndpad::test
