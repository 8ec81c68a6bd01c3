// A plain axis-by-axis reference for the computing modes.
#pragma once

#include <cmath>

#include "rules/numbers.hpp"
#include "rules/shape.hpp"
#include "support/common.hpp"
#include "support/compute_cases.hpp"

namespace ndpad::test {

using Line = std::vector<double>;

inline double statistic(Mode mode, Line values) {
  std::sort(values.begin(), values.end());
  const std::size_t count = values.size();
  if (mode == Mode::maximum) return values.back();
  if (mode == Mode::minimum) return values.front();
  if (mode == Mode::median) return (values[(count - 1) / 2] + values[count / 2]) / 2;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
}

// Each image is the one before it, mirrored in a wall. The walls take turns, and the far one has
// the value or the slope that a straight line would have there.
inline Line beyond_wall(Line line, Mode mode, double value, std::int64_t width) {
  const std::size_t size = line.size();
  const double rise = 2 * value - line.front() - line.back();
  for (double wall = value; line.size() < size + width; wall += rise) {
    for (std::size_t i = 0, end = line.size(); i < size; ++i) {
      const double mirror = line[end - 1 - i];
      const auto distance = static_cast<double>(2 * i + 1);
      line.push_back(mode == Mode::dirichlet ? 2 * wall - mirror : mirror + value * distance);
    }
  }
  line.resize(size + width);
  return {line.end() - width, line.end()};
}

// The border that follows `line`.
inline Line extension(Line line, const Side& side) {
  const auto size = std::ssize(line);
  const std::int64_t width = std::max<std::int64_t>(side.width, 0);
  const double value = load<double>(side.value.to(dtype_of<double>()).bytes());
  if (is_wall(side.mode)) return beyond_wall(line, side.mode, value, width);
  Line border(width, value);
  if (side.mode >= Mode::maximum && side.mode <= Mode::median) {
    border.assign(
        width, statistic(side.mode, {line.end() - std::min(side.stat_length, size), line.end()}));
  }
  Line image = line;
  for (std::int64_t i = 0, next = size; i < width; ++i) {
    if (side.mode == Mode::linear_ramp) {
      border[i] +=
          (line.back() - value) * static_cast<double>(width - 1 - i) / static_cast<double>(width);
    } else if (side.mode == Mode::antisymmetric) {
      const double image = line[reference_source(side.mode, size, size + i)];
      border[i] = reference_is_mirrored(false, size, size + i) ? -image : image;
    } else if (side.mode >= Mode::reflect_odd && size > 1) {
      if (next == size) {
        const double pivot = image.back();
        std::reverse(image.begin(), image.end());
        for (double& cell : image) cell = 2 * pivot - cell;
        next = side.mode == Mode::reflect_odd ? 1 : 0;
      }
      border[i] = image[next++];
    } else if (side.mode >= Mode::reflect_odd ||
               (side.mode >= Mode::edge && side.mode <= Mode::wrap)) {
      border[i] = line[reference_source(side.mode, size, size + i)];
    }
  }
  return border;
}

// Pads one axis of a C-ordered array, and then crops it.
inline Line pad_axis(const Line& values, Dims& shape, std::size_t axis, const AxisSpec& spec) {
  const std::int64_t size = shape[axis];
  const std::int64_t inner = Layout::contiguous(dtype_of<char>(), shape).strides[axis];
  shape[axis] += spec.before.width + spec.after.width;
  Line result(dense_bytes(shape, 1));
  for (std::int64_t index = 0; index < std::ssize(values) / size; ++index) {
    const auto cell = [&](std::int64_t length, std::int64_t i) {
      return (index / inner * length + i) * inner + index % inner;
    };
    Line line(size);
    for (std::int64_t i = 0; i < size; ++i) line[i] = values[cell(size, i)];
    const Line before = extension({line.rbegin(), line.rend()}, spec.before);
    const Line after = extension(line, spec.after);
    line.insert(line.begin(), before.rbegin(), before.rend());
    line.insert(line.end(), after.begin(), after.end());
    const std::int64_t skipped = std::max<std::int64_t>(-spec.before.width, 0);
    for (std::int64_t i = 0; i < shape[axis]; ++i) result[cell(shape[axis], i)] = line[skipped + i];
  }
  return result;
}

template <class T>
void check_computed(int count, std::int64_t most_cells, double tolerance) {
  for (int seed = 0; seed < scaled(count); ++seed) {
    Random random(seed);
    auto [shape, spec] = random_computing_request(random, most_cells);
    const GuardedArray input(random.layout(dtype_of<T>(), shape, true), random);
    const GuardedArray output(random.layout(dtype_of<T>(), output_shape(shape, spec), false),
                              random);
    for_each_index(shape, [&](const Dims& index) {
      store(input.at(index), static_cast<T>(random.between(-500, 500)));
    });
    Line expected;
    for_each_index(shape, [&](const Dims& index) { expected.push_back(load<T>(input.at(index))); });
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      expected = pad_axis(expected, shape, axis, spec.axes[axis]);
    }

    set_num_threads(random.between(1, 5));
    pad(input.view, spec, output.view);
    double worst = 0;
    double largest = 1;
    const double* next = expected.data();
    for_each_index(shape, [&](const Dims& index) {
      largest = std::max(largest, std::abs(*next));
      const double error = std::abs(load<T>(output.at(index)) - *next++);
      worst = error <= worst || std::isnan(worst) ? worst : error;
    });
    ASSERT_LE(worst, tolerance * largest)
        << "seed " << seed << ": " << describe(input.view.layout, spec, output.view.layout);
  }
}

}  // namespace ndpad::test
