// Short rows and thin borders cost more in bookkeeping than in bytes. So one block of the output
// is compiled into vector steps (load, shuffle, store), which are replayed on every block.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "plan/copy_plan.hpp"

namespace ndpad::cpu {

// What the instruction set can do in one step: load two panes of the input, and arrange any of
// their bytes into `width` bytes of output.
struct Shuffle {
  int pane;
  int width;
};

// A step stores a whole vector. The part beyond its own cells is overwritten by what follows.
struct Step {
  std::array<std::int64_t, 2> loads;
  std::int64_t store;
};

// In place of an index into the panes: the byte comes from a fill.
inline constexpr std::byte from_fill{0xff};

// Bytes that start on a cache line. An aligned allocation would take as long as a small pad.
class Tables {
 public:
  Tables() = default;
  explicit Tables(std::size_t bytes) : memory_(new std::byte[bytes + line]()) {}

  [[nodiscard]] std::byte* data() const {
    return memory_.get() + -reinterpret_cast<std::uintptr_t>(memory_.get()) % line;
  }

 private:
  static constexpr std::size_t line = 64;
  std::unique_ptr<std::byte[]> memory_;  // NOLINT(*-avoid-c-arrays)
};

// A program is: the head steps and, if it has a body, a straight copy of that and the tail steps.
struct Program {
  // Blocks too small to fill a few vectors are compiled in groups.
  std::int64_t blocks = 1;
  bool has_fill = false;
  std::vector<Step> steps;  // The tail's stores count from the tail's start.
  std::size_t head_steps = 0;
  // For each step a vector of indices and, with fills, a vector of their bytes. Where an outer axis
  // picks the fill, those are all ones, and Sheets::masked_fill has the value.
  Tables tables;

  std::int64_t head_bytes = 0;
  std::int64_t body_source = 0;
  std::int64_t body_bytes = 0;
  std::int64_t tail_bytes = 0;
  Extent loads;  // What a block reads, with the unused parts of its panes.

  [[nodiscard]] std::int64_t bytes() const { return head_bytes + body_bytes + tail_bytes; }
};

// A program of the usual size is compiled on the stack.
inline constexpr std::int64_t usual_shuffled_bytes = 2048;
inline constexpr std::int64_t most_shuffled_bytes = 16384;

// For `count` consecutive blocks of the axes from `level` on, `step` bytes apart in the input.
Program compile_blocks(const CopyPlan& plan, Shuffle shuffle, std::size_t level, std::int64_t count,
                       std::int64_t step);

// For `count` consecutive input cells of the axis at `level`, each with its gap.
Program compile_spread(const CopyPlan& plan, Shuffle shuffle, std::size_t level,
                       std::int64_t count);

// For one row of the last axis, which is contiguous in the input. Head and tail have a step each
// at least.
Program compile_row(const CopyPlan& plan, Shuffle shuffle);

// For one element of more than two vectors, such as a row that is only cropped.
Program compile_element(const CopyPlan& plan, Shuffle shuffle);

}  // namespace ndpad::cpu
