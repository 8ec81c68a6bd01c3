// Random gradient requests, and their plain answers: one axis and one line at a time, scattering
// each cell of the gradient to the cells that it was made from.
#pragma once

#include <cmath>
#include <utility>

#include "rules/modes.hpp"
#include "rules/numbers.hpp"
#include "rules/shape.hpp"
#include "support/common.hpp"

namespace ndpad::test {

using Values = std::vector<double>;

// Adds the gradient of the cell `distance` after the end of `line` to `result`.
inline void scatter_beyond(const Side& side, std::int64_t distance, double grad, Values& result) {
  const auto size = std::ssize(result);
  if (side.mode == Mode::linear_ramp) {
    const auto width = static_cast<double>(side.width);
    result.back() += grad * (width - 1 - static_cast<double>(distance)) / width;
  } else if (is_odd(side.mode) && size > 1) {
    // Each image is the one before it, reflected about the value of that one's last cell.
    const std::int64_t shared = side.mode == Mode::reflect_odd ? 1 : 0;
    const std::int64_t lap = distance / (size - shared) + 1;
    const Mode even = shared == 1 ? Mode::reflect : Mode::symmetric;
    result[reference_source(even, size, size + distance)] += lap % 2 == 1 ? -grad : grad;
    const std::int64_t about_last = (lap + 1) / 2;
    const std::int64_t about_first = lap / 2;
    result.back() += 2 * static_cast<double>(about_last) * grad;
    result.front() -= 2 * static_cast<double>(about_first) * grad;
  } else if (side.mode == Mode::antisymmetric || side.mode == Mode::dirichlet) {
    const bool is_negated = reference_is_mirrored(false, size, size + distance);
    result[reference_source(side.mode, size, size + distance)] += is_negated ? -grad : grad;
    const std::int64_t far_walls = side.mode == Mode::dirichlet ? (distance / size + 1) / 2 : 0;
    result.front() -= 2 * static_cast<double>(far_walls) * grad;
    result.back() -= 2 * static_cast<double>(far_walls) * grad;
  } else if (alters_images(side.mode) || is_index_map(side.mode)) {
    result[reference_source(side.mode, size, size + distance)] += grad;
  }
}

inline void scatter_statistic(Mode mode, std::span<const double> values, double grad,
                              std::span<double> result) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return values[i]; });
  if (mode == Mode::median) {
    order = {order[(order.size() - 1) / 2], order[order.size() / 2]};
  } else if (mode != Mode::mean) {
    const double extreme = values[mode == Mode::maximum ? order.back() : order.front()];
    std::erase_if(order, [&](std::size_t i) { return values[i] != extreme; });
  }
  for (const std::size_t i : order) result[i] += grad / static_cast<double>(order.size());
}

inline Values line_gradient(const Values& line, const Values& grad, const AxisSpec& spec) {
  const auto size = std::ssize(line);
  Values result(size);
  for (const bool is_before : {true, false}) {
    const Side& side = is_before ? spec.before : spec.after;
    double total = 0;
    if (is_before) std::reverse(result.begin(), result.end());
    for (std::int64_t j = 0; j < std::ssize(grad); ++j) {
      const std::int64_t position = j - spec.before.width;
      const std::int64_t distance = is_before ? -1 - position : position - size;
      if (!is_before && position >= 0 && position < size) result[position] += grad[j];
      if (distance < 0) continue;
      scatter_beyond(side, distance, grad[j], result);
      total += grad[j];
    }
    if (is_before) std::reverse(result.begin(), result.end());
    if (side.width <= 0 || !is_statistic(side.mode)) continue;
    const std::int64_t cells = std::min(side.stat_length, size);
    const std::int64_t first = is_before ? 0 : size - cells;
    scatter_statistic(side.mode, std::span(line).subspan(first, cells), total,
                      std::span(result).subspan(first, cells));
  }
  return result;
}

template <class T>
Values read_values(const ConstView& array) {
  Values values;
  for_each_index(array.layout.shape, [&](const Dims& index) {
    const auto offset = std::inner_product(index.begin(), index.end(), array.layout.strides.begin(),
                                           std::int64_t{0});
    values.push_back(cast<double>(load<T>(static_cast<const std::byte*>(array.data) + offset)));
  });
  return values;
}

// Rolls each row that lies in a mirror image beyond a pole by half of the longitudes, and negates
// the cells that the spec asks for.
inline Values undo_crossing(const Values& grad, const Dims& shape, std::size_t lat,
                            const Spec& spec, const AxisSpec& sides) {
  const std::size_t lon = *spec.lon_axis;
  const std::int64_t size = shape[lat] - sides.before.width - sides.after.width;
  const std::int64_t half =
      Layout::contiguous(dtype_of<char>(), shape).strides[lon] * shape[lon] / 2;
  Values result;
  for_each_index(shape, [&](const Dims& index) {
    const std::int64_t position = index[lat] - sides.before.width;
    const Mode mode = (position < 0 ? sides.before : sides.after).mode;
    const bool rolls = is_pole(mode) && reference_is_mirrored(mode != Mode::pole, size, position);
    result.push_back(grad[std::ssize(result) + (!rolls                        ? 0
                                                : 2 * index[lon] < shape[lon] ? half
                                                                              : -half)]);
    if (rolls && reference_negates(spec, shape, index)) result.back() = -result.back();
  });
  return result;
}

// In C order. What a statistic compares is the primal, padded by the CPU on the earlier axes.
template <class T>
Values reference_gradient(const ConstView& primal, const ConstView& grad, Spec spec) {
  Values current = read_values<T>(grad);
  Dims shape = grad.layout.shape;
  std::vector<std::size_t> axes(shape.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  std::stable_partition(axes.begin(), axes.end(),
                        [&](std::size_t axis) { return !any_side(spec.axes[axis], crosses_pole); });
  for (const std::size_t axis : axes) {
    const AxisSpec sides = std::exchange(spec.axes[axis], {});
    if (any_side(sides, crosses_pole)) current = undo_crossing(current, shape, axis, spec, sides);
    const std::int64_t step = interior_of(spec, axis) + 1;
    const std::int64_t padded = std::exchange(shape[axis], primal.layout.shape[axis]);
    const std::int64_t size = shape[axis];
    const std::int64_t inner = Layout::contiguous(dtype_of<char>(), shape).strides[axis];
    Values result(dense_bytes(shape, 1));
    const Values values =
        any_side(sides, selects_by_value) ? read_values<T>(pad(primal, spec)) : result;
    for (std::int64_t index = 0; index * size < std::ssize(result); ++index) {
      const auto cell = [&](std::int64_t length, std::int64_t i) {
        return (index / inner * length + i) * inner + index % inner;
      };
      Values line((size - 1) * step + 1);
      Values line_grad(padded);
      for (std::int64_t i = 0; i < size; ++i) line[i] = values[cell(size, i)];
      for (std::int64_t i = 0; i < padded; ++i) line_grad[i] = current[cell(padded, i)];
      line = line_gradient(line, line_grad, sides);
      for (std::int64_t i = 0; i < size; ++i) result[cell(size, i)] = line[i * step];
    }
    current = std::move(result);
  }
  return current;
}

struct GradientCase {
  Layout primal;
  Layout grad;
  Spec spec;
  Layout output;
};

// Half the cases have one mode and thin borders, as most real ones do.
inline GradientCase random_gradient_case(Random& random, DType dtype,
                                         std::initializer_list<Mode> modes,
                                         std::int64_t most_cells) {
  for (;;) {
    const bool plain = random.one_in(2);
    const Mode mode = random.pick(modes);
    Dims shape;
    Spec spec;
    double cells = 1;
    for (std::int64_t rank = random.between(1, 6); rank > 0; --rank) {
      const std::int64_t size =
          random.between(1, random.pick<std::int64_t>({2, 4, 9, 20, 70, 600, 20000}));
      const auto side = [&]() -> Side {
        const auto reach = plain ? 3 : random.pick<std::int64_t>({1, 3, 12, 50, 2 * size, 5000});
        const std::int64_t width = random.between(0, reach);
        if (random.one_in(30)) return {-random.between(0, size + 2)};
        return {random.one_in(10) ? -width : width, plain ? mode : random.pick(modes), 1,
                random.one_in(2) ? whole_axis : random.between(1, 9)};
      };
      spec.axes.push_back(random.one_in(3) ? AxisSpec{} : AxisSpec{side(), side()});
      const std::int64_t padded =
          size + spec.axes.back().before.width + spec.axes.back().after.width;
      cells *= padded >= 0 ? static_cast<double>(std::max(size, padded)) : 1e18;
      shape.push_back(size);
    }
    if (cells > static_cast<double>(most_cells) || cells < static_cast<double>(most_cells) / 300)
      continue;
    if (random.one_in(8)) {
      add_poles(random, shape, spec);
      if (spec.lon_axis && is_signed(dtype) && random.one_in(2)) add_negation(random, shape, spec);
    } else if (random.one_in(15)) {
      add_interior(random, spec, 1);
    }
    Dims padded;
    try {
      padded = output_shape(shape, spec);
    } catch (const Error&) {
      continue;  // A pole beside a computed border.
    }
    if (dense_bytes(padded, 1) > 2 * most_cells) continue;
    const Layout grad = random.layout(dtype, padded, true);
    return {random.layout(dtype, shape, true), grad, spec,
            random.one_in(4) ? random.layout(dtype, shape, false)
                             : result_layout(grad, shape, Order::keep)};
  }
}

// Calls vjp(primal, grad, spec, output) on seeded cases. Values are small integers, so there are
// ties, and only fractions, huge sums and the last rounding need the tolerance.
template <class T, class Vjp>
void check_gradients(int count, std::initializer_list<Mode> modes, std::int64_t most_cells,
                     double tolerance, Vjp vjp) {
  for (int seed = 0; seed < scaled(count); ++seed) {
    Random random(seed);
    const GradientCase chosen = random_gradient_case(random, dtype_of<T>(), modes, most_cells);
    const GuardedArray primal(chosen.primal, random);
    const GuardedArray grad(chosen.grad, random);
    const GuardedArray output(chosen.output, random);
    for (const GuardedArray* array : {&primal, &grad}) {
      for_each_index(array->view.layout.shape, [&](const Dims& index) {
        store(array->at(index), cast<T>(random.between(-9, 9)));
      });
    }
    std::vector<std::byte> around(output.memory.begin(), output.memory.end());
    const Values expected = reference_gradient<T>(primal.view, grad.view, chosen.spec);
    set_num_threads(random.between(1, 5));
    vjp(primal.view, grad.view, chosen.spec, output.view);

    const Values actual = read_values<T>(output.view);
    double largest = 9;
    for (const double value : expected) largest = std::max(largest, std::abs(value));
    const auto close = [&](double result, double exact) {
      if constexpr (std::is_integral_v<T>) exact = cast<T>(static_cast<std::int64_t>(exact));
      return result == cast<double>(cast<T>(exact)) ||
             std::abs(result - exact) <= tolerance * largest;
    };
    for_each_index(chosen.output.shape, [&](const Dims& index) {
      std::memcpy(&around[output.at(index) - output.memory.data()], output.at(index), sizeof(T));
    });
    ASSERT_TRUE(std::ranges::equal(actual, expected, close) &&
                std::ranges::equal(around, output.memory))
        << "seed " << seed << ", input " << to_string(chosen.primal.shape) << ", gradient "
        << describe(chosen.grad, chosen.spec, chosen.output);
  }
}

inline constexpr std::initializer_list<Mode> copying_modes{
    Mode::constant, Mode::edge, Mode::reflect, Mode::symmetric, Mode::wrap, Mode::empty};
inline constexpr std::initializer_list<Mode> whole_number_modes{
    Mode::constant,    Mode::edge,          Mode::reflect,   Mode::wrap,
    Mode::reflect_odd, Mode::symmetric_odd, Mode::dirichlet, Mode::neumann};
inline constexpr std::initializer_list<Mode> linear_modes{
    Mode::constant,      Mode::edge,      Mode::symmetric,   Mode::wrap,
    Mode::linear_ramp,   Mode::mean,      Mode::reflect_odd, Mode::symmetric_odd,
    Mode::antisymmetric, Mode::dirichlet, Mode::neumann};
inline constexpr std::initializer_list<Mode> selecting_modes{
    Mode::constant, Mode::reflect, Mode::symmetric_odd, Mode::dirichlet,
    Mode::maximum,  Mode::minimum, Mode::median};

}  // namespace ndpad::test
