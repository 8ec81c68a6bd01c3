// From the sides of an axis to where its cells come from.
#pragma once

#include "plan/runs.hpp"
#include "rules/modes.hpp"

namespace ndpad {

constexpr bool copies_cells(const Side& side) {
  return is_index_map(side.mode) || is_pole(side.mode);
}

// Without interior cells. Every border that is not copied has the fill 0.
inline AxisMap map_of(std::int64_t size, const AxisSpec& axis) {
  const auto border = [](const Side& side) {
    return Border{side.mode, copies_cells(side) ? no_fill : 0};
  };
  const auto& [before, after] = axis;
  return {size, size + before.width + after.width, before.width, border(before), border(after)};
}

}  // namespace ndpad
