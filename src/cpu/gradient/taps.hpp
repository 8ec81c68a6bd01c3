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

// A vector of `lanes` sums is fed by one or two panes, each for some of the lanes.
struct TapShape {
  std::int64_t lanes;
  std::int64_t panes;
  std::int64_t pane_bytes;
};

struct TapProgram {
  struct alignas(64) Tap {
    // For each byte of each pane, the byte that it takes, or 0x80 for zero.
    std::array<std::uint8_t, 64> bytes;
    std::uint64_t used;  // A bit for each byte that takes one.
    std::array<std::int64_t, 2> panes;
  };
  struct Vector {
    std::int64_t cell;
    std::int64_t taps;
  };

  // The last one ends with the block, so it may overlap the one before. Only that of a block with
  // fewer cells than lanes overshoots.
  std::vector<Vector> vectors;
  std::vector<Tap> taps;
  std::int64_t source_bytes = 0;
  std::int64_t readable_bytes = 0;  // Of each pane. Only one of 64 bytes can exceed the block.
};

// Each cell's sources are added in the order of their addresses, whatever the shape. Nothing if
// the axes have weights, or the block is smaller than 16 bytes.
std::optional<TapProgram> compile_block(std::span<const FoldAxis> axes, std::int64_t element_size,
                                        TapShape shape);

// A row whose borders reach only its first and its last vector. The rest is a plain copy.
struct ThinRow {
  std::int64_t cells;
  std::int64_t body;  // The offset of the first cell's own source.
  TapProgram ends;    // What those two vectors add to the body, in as many taps each.
};

// For an axis and any channels after it. The sources are added in the order of the terms.
std::optional<ThinRow> compile_thin_row(std::span<const FoldAxis> axes, std::int64_t element_size,
                                        TapShape shape);

}  // namespace ndpad::cpu
