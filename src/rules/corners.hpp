// The order in which borders are added, which decides the corners where two of them meet.
//
// A pole is crossed first. Then the axes are padded first to last, and each extends the borders
// that are already there, so the later axis owns a corner. A gradient takes the reverse order.
#pragma once

#include <optional>

#include "rules/modes.hpp"

namespace ndpad {

// The axis of latitudes, if a border crosses a pole. check_poles() allows only one such axis.
inline std::optional<std::size_t> pole_axis(const Spec& spec) {
  for (std::size_t axis = 0; axis < spec.axes.size(); ++axis) {
    if (any_side(spec.axes[axis], crosses_pole)) return axis;
  }
  return std::nullopt;
}

// Whether the border on this side of axis `own` is already there when axis `other` is padded.
constexpr bool comes_before(const Side& side, std::size_t own, std::size_t other) {
  return own < other || is_pole(side.mode);
}

// Whether each cell of the border is a copy of an input cell. Such a border can be added before
// those of earlier axes, and the corners still come out the same.
constexpr bool copies_cells(const Side& side) {
  return is_index_map(side.mode) || is_pole(side.mode);
}

// Whether the border must be written after those of earlier axes, to give the corners its values.
constexpr bool owns_corners(const Side& side) { return side.width > 0 && !copies_cells(side); }

}  // namespace ndpad
