// From a border to the formula that the kernels have for every copying mode.
#pragma once

#include "cuda/kernels/copy_map.hpp"
#include "rules/index_map.hpp"

namespace ndpad::cuda {

// The formula's index `shift` is the input's first cell. `position` is one that the border holds.
template <class Index>
SideMap<Index> map_side(std::int64_t size, std::int64_t shift, Border border,
                        std::int64_t position) {
  SideMap<Index> side;
  side.fill = border.fill;
  if (border.fill != no_fill) return side;
  if (const Segment segment = segment_at(border.mode, size, position); segment.step == 0) {
    side.base = segment.source;
    return side;
  }
  const std::int64_t lap = lap_length(border.mode, size);
  const std::int64_t period = lap * laps_per_period(border.mode);
  side.period = Divisor<Index>(period);
  side.phase = (period - shift % period) % period;
  side.mirror = size - 1 + lap;
  return side;
}

}  // namespace ndpad::cuda
