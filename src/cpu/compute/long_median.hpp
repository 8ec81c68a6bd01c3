// The middle values of a line that is too long to copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "ndpad/dtype.hpp"

namespace ndpad::cpu {

using StretchVisitor =
    std::function<void(const std::byte* first, std::int64_t step, std::int64_t cells)>;

// Visits all of a line, in stretches. It is usually called twice, and must give the same cells.
using LineReader = std::function<void(const StretchVisitor&)>;

// Returns the number of cells. Unless that is 0, writes three to `found`: the smallest and the two
// middle ones, or else a NaN to all. `scratch` is aligned, with room for at least 64 cells.
std::int64_t find_middle(DType dtype, const LineReader& read, std::span<std::byte> scratch,
                         std::byte* found);

struct StridedLine {
  const std::byte* first;
  std::int64_t step;
  std::int64_t cells;
};

// The same for a line in memory. Returns 0 too if the call is interrupted.
std::int64_t find_middle(DType dtype, StridedLine line, std::span<std::byte> scratch,
                         std::byte* found);

}  // namespace ndpad::cpu
