// From the sides of an axis to where its cells come from.
#pragma once

#include <limits>

#include "plan/runs.hpp"
#include "rules/corners.hpp"
#include "rules/index_map.hpp"
#include "rules/modes.hpp"

namespace ndpad {

// After how many cells a border repeats itself. Ramps, walls and odd reflections never do.
constexpr std::int64_t period_of(Mode mode, std::int64_t size) {
  constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();
  if (mode == Mode::linear_ramp || is_wall(mode)) return never;
  if (!reads_input({1, mode}) || is_statistic(mode) || repeats_edge_cell(mode, size)) return 1;
  return is_odd(mode) || size > never / 2 ? never : laps_per_period(mode) * lap_length(mode, size);
}

// The map of an axis that has no interior cells. Each border that is not a copy gets fill index 0.
inline AxisMap map_of(std::int64_t size, const AxisSpec& axis) {
  const auto border = [](const Side& side) {
    return Border{side.mode, copies_cells(side) ? no_fill : 0};
  };
  const auto& [before, after] = axis;
  return {size, size + before.width + after.width, before.width, border(before), border(after)};
}

}  // namespace ndpad
