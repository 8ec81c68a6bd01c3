// The loops that move bytes, compiled once for each instruction set. None writes outside the range
// that it is given.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/copy/program.hpp"
#include "cpu/simd.hpp"

namespace ndpad::cpu {

// Streaming stores bypass the caches, which saves reading the lines that they replace.
enum class Stores : std::uint8_t { cached, streamed };

// Outputs from this size on would not stay in the caches anyway. Below it, what reads the result
// next loses more than the pad gains.
inline constexpr std::int64_t smallest_streamed_output = std::int64_t{32} << 20;

// A value to repeat.
struct Pattern {
  const std::byte* item = nullptr;  // Null if any bytes will do.
  std::int64_t size = 0;
  bool fits_word = false;
  std::uint64_t word = 0;  // The item, tiled.
};

Pattern make_pattern(const std::byte* item, std::int64_t size);

// The programs for the blocks of one level.
struct Programs {
  std::int64_t block_bytes = 0;
  bool has_fill = false;
  // Indexed by a run's step plus 1. Null where the run copies contiguous elements, or repeats one.
  std::array<const Program*, 3> by_step{};
  // For a run that spreads: how many blocks a gap has, and a program that writes blocks and gaps
  // together, if those are small.
  std::int64_t gap = 0;
  const Program* spread = nullptr;
};

// `count` sheets, adjacent in the output. A sheet is `runs` of blocks.
struct Sheets {
  const std::byte* source;
  std::int64_t source_step;
  std::int64_t count;
  std::span<const Run> runs;
  std::int64_t block_stride;  // In the input.
  const Pattern* fills;
  // Where the sheets or the blocks are channels, how far apart their fills are.
  std::int64_t sheet_fills_step;
  std::int64_t block_fills_step;
  int masked_fill;  // The fill whose word applies to those inside a program, if any.
  std::byte* target;
  std::byte* target_end;
  const std::byte* readable_begin;
  const std::byte* readable_end;
};

// Rows by columns of elements, with any strides.
struct Grid {
  struct Axis {
    std::int64_t count;
    std::int64_t source_stride;
    std::int64_t target_stride;
  };
  const std::byte* source;
  std::byte* target;
  std::int64_t element_size;
  Axis rows;
  Axis columns;
};

struct CopyKernels {
  Shuffle shuffle;
  bool can_stream;
  void (*copy)(std::byte* target, const std::byte* source, std::int64_t bytes, Stores stores);
  void (*fill)(std::byte* target, const Pattern& pattern, std::int64_t bytes, Stores stores);
  // Continues the `period` bytes that end at `target`.
  void (*repeat)(std::byte* target, std::int64_t period, std::int64_t bytes, Stores stores);
  void (*replay)(const Programs& programs, const Sheets& sheets, Stores stores);
  void (*copy_grid)(const Grid& grid);
  // The same for elements that are whole rows, and so are best copied in their order.
  void (*copy_spans)(const Grid& grid, Stores stores);
  // Orders streamed stores before whatever the thread does next.
  void (*fence)();
};

const CopyKernels& copy_kernels(Isa isa);

}  // namespace ndpad::cpu
