// Short rows and thin borders cost more in bookkeeping than in bytes. So one block of the output
// is compiled into vector steps (load, shuffle, store), which are replayed on every block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "plan/copy_plan.hpp"

namespace ndpad::cpu {

// A shuffle that the instruction set has: it moves `lane`-byte pieces within `width` bytes.
struct Shuffle {
  int lane;
  int width;
};

// A step stores a whole vector. The part beyond its own cells is overwritten by what follows.
struct Step {
  std::int64_t load;
  std::int64_t store;
};

struct alignas(64) TableLine {
  std::byte bytes[64];  // NOLINT(modernize-avoid-c-arrays): only here for its alignment.
};

// A block is: the head steps, a straight copy of the body (which may be empty), the tail steps.
struct Program {
  Shuffle shuffle{};
  bool has_fill = false;
  std::vector<Step> steps;  // The tail's stores count from the tail's start.
  std::size_t head_steps = 0;
  // For each step a vector of lane indices. With fills, also a mask of the lanes to keep, and the
  // bytes for the others.
  std::vector<TableLine> tables;

  std::int64_t head_bytes = 0;
  std::int64_t body_source = 0;
  std::int64_t body_bytes = 0;
  std::int64_t tail_bytes = 0;
  Extent loads;  // What the steps read, with the unused parts of their vectors.

  [[nodiscard]] std::int64_t bytes() const { return head_bytes + body_bytes + tail_bytes; }
};

inline constexpr std::int64_t most_shuffled_bytes = 2048;

struct Shuffles {
  Shuffle bytes;
  Shuffle words;
};

// For `count` consecutive blocks of the axes from `level` on, `step` bytes apart in the input.
Program compile_blocks(const CopyPlan& plan, Shuffles shuffles, std::size_t level,
                       std::int64_t count, std::int64_t step);

// For one row of the last axis, which is contiguous in the input.
Program compile_row(const CopyPlan& plan, Shuffles shuffles);

}  // namespace ndpad::cpu
