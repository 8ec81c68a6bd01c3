// A padded axis whose input lies in chunks, as small pads that each read little of it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ndpad/spec.hpp"

namespace ndpad {

// The cells [begin, end) of one chunk.
struct ChunkRead {
  std::int64_t chunk;
  std::int64_t begin;
  std::int64_t end;
};

// Some cells of the output: the reads, joined and then padded by `widths` in `mode`. A ramp spans
// its side's whole width. A statistic has no reads, and repeats that of its side's basis.
struct ChunkPad {
  int side;  // -1 before the input, 0 in it, and 1 after it.
  std::int64_t count;
  Mode mode;
  Widths widths;
  bool across_the_globe;  // Whether it reads the input at the opposite longitudes.
  std::vector<ChunkRead> reads;
  // For `neumann`: how much farther each cell is from its source on the whole axis than on this
  // one.
  std::int64_t missing = 0;
};

class ChunkedAxis {
 public:
  explicit ChunkedAxis(std::span<const std::int64_t> sizes);

  [[nodiscard]] std::vector<ChunkRead> reads(std::int64_t begin, std::int64_t end) const;

  // The pads of each chunk of the output, for a spec that has been checked. The input's chunks
  // stay as they are, unless `interior` spreads them. New ones have at most `longest` cells.
  [[nodiscard]] std::vector<std::vector<ChunkPad>> cut(const AxisSpec& spec, std::int64_t interior,
                                                       std::int64_t longest) const;

 private:
  [[nodiscard]] std::int64_t size() const { return starts_.back(); }
  [[nodiscard]] std::int64_t chunk_of(std::int64_t cell) const;

  // Each gives the longest pad of at most `count` cells from a position of the extended axis.
  [[nodiscard]] ChunkPad in_body(std::int64_t position, std::int64_t count,
                                 std::int64_t stride) const;
  [[nodiscard]] ChunkPad in_border(Mode mode, std::int64_t position, std::int64_t count) const;
  [[nodiscard]] ChunkPad in_image(Mode mode, std::int64_t position, std::int64_t count) const;

  std::vector<std::int64_t> starts_{0};  // The first cell of each chunk, and then the size.
};

}  // namespace ndpad
