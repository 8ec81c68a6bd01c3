// Questions about the parts of a padded array before its crop, which is never built.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "plan/axis_map.hpp"
#include "plan/layout.hpp"
#include "rules/modes.hpp"

namespace ndpad {

// The positions [begin, end) along a padded axis, where the input starts at 0.
struct Range {
  std::int64_t begin;
  std::int64_t end;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
};

// A box of the padded array before its crop.
using Region = std::vector<Range>;

inline Region with(Region region, std::size_t axis, Range range) {
  region[axis] = range;
  return region;
}

class Uncropped {
 public:
  Uncropped(const Layout& input, const Spec& spec) : input_(input), spec_(spec) {
    // An empty input is never read, and its strides mean nothing.
    if (extent_of(input).end == 0) std::ranges::fill(input_.strides, 0);
  }

  [[nodiscard]] std::size_t rank() const { return spec_.axes.size(); }
  [[nodiscard]] std::int64_t size(std::size_t axis) const { return input_.shape[axis]; }

  [[nodiscard]] const Side& side(std::size_t axis, bool is_before) const {
    return is_before ? spec_.axes[axis].before : spec_.axes[axis].after;
  }

  [[nodiscard]] bool is_in_body(std::size_t axis, Range range) const {
    return range.begin >= 0 && range.end <= size(axis);
  }

  [[nodiscard]] bool is_in_body(const Region& region) const {
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (!is_in_body(axis, region[axis])) return false;
    }
    return true;
  }

  // The widths that select a range.
  [[nodiscard]] AxisSpec sides_of(std::size_t axis, Range range) const {
    AxisSpec sides = spec_.axes[axis];
    sides.before.width = -range.begin;
    sides.after.width = range.end - size(axis);
    return sides;
  }

  // The input's cells that a border reads, out to `side.width`.
  [[nodiscard]] std::int64_t cells_read(std::size_t axis, const Side& side) const {
    if (!computes_border(side)) return 0;
    if (side.mode == Mode::linear_ramp) return 1;
    return std::min(is_statistic(side.mode) ? side.stat_length : side.width + 1, size(axis));
  }

  // The smallest range that also holds what its borders read.
  [[nodiscard]] Range completed(std::size_t axis, Range range) const {
    const auto [before, after] = sides_of(axis, range);
    if (const std::int64_t read = cells_read(axis, before)) range.end = std::max(range.end, read);
    if (const std::int64_t read = cells_read(axis, after)) {
      range.begin = std::min(range.begin, size(axis) - read);
    }
    return range;
  }

  [[nodiscard]] bool is_complete(std::size_t axis, Range range) const {
    return completed(axis, range).size() == range.size();
  }

  [[nodiscard]] bool is_complete(const Region& region) const {
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (!is_complete(axis, region[axis])) return false;
    }
    return true;
  }

  // After how many cells the values along a range repeat, or its size.
  [[nodiscard]] std::int64_t period(std::size_t axis, Range range) const {
    if (range.end <= 0 || range.begin >= size(axis)) {
      return std::min(period_of(side(axis, range.begin < 0).mode, size(axis)), range.size());
    }
    const bool has_signs = spec_.negate && spec_.negate->axis == axis;
    const bool is_broadcast = input_.strides[axis] == 0 && !has_fills(axis) && !has_signs;
    return is_broadcast && is_in_body(axis, range) ? 1 : range.size();
  }

  [[nodiscard]] bool has_fills(std::size_t axis) const {
    return spec_.fill && spec_.fill->axis == axis;
  }

  // Cuts the region down to one cell on each axis along which all its cells are equal.
  [[nodiscard]] Region thinned(Region region) const {
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (period(axis, region[axis]) == 1) region[axis].end = region[axis].begin + 1;
    }
    return region;
  }

  // The axis and the position to cut a region at, unless it is one cell. An end of the input comes
  // first, since each side of it may then be read where it lies, or repeat itself.
  [[nodiscard]] std::optional<std::pair<std::size_t, std::int64_t>> find_cut(
      const Region& region) const {
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      for (const std::int64_t end : {std::int64_t{0}, size(axis)}) {
        if (region[axis].begin < end && end < region[axis].end) return {{axis, end}};
      }
    }
    const auto longest = std::ranges::max_element(region, {}, &Range::size);
    if (longest->size() == 1) return std::nullopt;
    return {{longest - region.begin(), longest->begin + longest->size() / 2}};
  }

 protected:
  Layout input_;
  const Spec& spec_;
};

}  // namespace ndpad
