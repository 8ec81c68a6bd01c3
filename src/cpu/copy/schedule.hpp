// A CopyPlan, fitted to the kernels of one instruction set.
//
// A block at level L is the part of the output that the axes from L on span. So level 0 is the
// whole output, and the level after the last axis is one element.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/copy/kernels.hpp"
#include "cpu/copy/program.hpp"
#include "plan/copy_plan.hpp"

namespace ndpad::cpu {

struct Level {
  std::int64_t elements;  // In one block.
  std::int64_t bytes;
  bool dense;    // The block is contiguous in the output, and has no axis that picks the fill.
  int top_fill;  // The highest fill inside the block.
};

struct Replay {
  std::size_t level = 0;
  std::vector<Program> compiled;  // `programs` points into it.
  std::optional<Programs> programs;
  bool takes_sheets = false;  // The kernel can run the whole axis above `level` by itself.
};

// Compiling a byte of a program costs as much as replaying it a hundred times, so small arrays
// repay large programs only over many runs.
enum class Effort : std::uint8_t { one_run, many_runs };

// Move-only, because it points into its own vectors.
struct Schedule {
  Schedule(CopyPlan copy_plan, Isa isa, Effort effort);
  Schedule(const Schedule&) = delete;
  Schedule(Schedule&&) = default;

  const CopyKernels& kernels;
  CopyPlan plan;
  std::vector<Runs> runs;      // Of each whole axis.
  std::vector<Level> levels;   // One more than there are axes.
  std::vector<Pattern> fills;  // All of the plan's, for each channel in turn.
  std::int64_t channels = 1;   // Those that an axis picks from.
  int masked_fill = no_fill;   // One whose channels differ.
  Replay replay;
  // The last axis but one is the input's fastest, and the two are copied together in bands.
  bool transposes = false;
  std::int64_t band = 1;
};

}  // namespace ndpad::cpu
