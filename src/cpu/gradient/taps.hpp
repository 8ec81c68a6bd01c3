// Short rows cost more in bookkeeping than in additions. So one block of a fold is compiled into
// vector taps (load, shuffle, add), which are replayed on every block.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plan/gradient_plan.hpp"

namespace ndpad::cpu {

// A vector of `lanes` sums is fed by one or two windows, each for some of the lanes.
struct TapShape {
  std::int64_t lanes;
  std::int64_t windows;
  std::int64_t window_bytes;
};

struct TapProgram {
  // For each byte of each window, the byte that it takes, or 0x80 for zero.
  struct alignas(32) Shuffle {
    std::array<std::uint8_t, 32> bytes;
  };
  struct Vector {
    std::int64_t cell;
    std::int64_t taps;
  };

  // A last vector that is not full comes first, so that the next block overwrites its excess.
  std::vector<Vector> vectors;
  std::vector<std::array<std::int64_t, 2>> loads;
  std::vector<Shuffle> shuffles;
};

// Each cell's sources are added in the order of their addresses, whatever the shape. Nothing if
// the axes have weights, or the block is smaller than a window can be.
std::optional<TapProgram> compile_taps(std::span<const FoldAxis> axes, std::int64_t element_size,
                                       TapShape shape);

}  // namespace ndpad::cpu
