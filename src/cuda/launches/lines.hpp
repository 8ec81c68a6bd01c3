// The launches that work on the lines of a pass.
#pragma once

#include <cstdint>
#include <vector>

#include "cuda/kernels/borders.hpp"
#include "cuda/launches/launch.hpp"

namespace ndpad::cuda {

// The last axis of `across` numbers the lines fastest.
Lines make_lines(const std::vector<LineAxis>& across, std::int64_t step);

CellThreads cell_threads(const Lines& lines, std::int64_t cells);

inline std::int64_t cell_blocks(const Lines& lines, std::int64_t cells) {
  return divide_up(static_cast<std::int64_t>(lines.count) * cells, block_threads);
}

// The first `cells` cells of some lines, at least one.
struct Basis {
  const Lines& lines;
  std::int64_t cells;
  Place first;
};

// Both leave a result for each line in `target`.
void add_reduction(Program& program, Entry<StatisticParameters> entry, Mode mode, Basis basis,
                   Place target, std::int64_t unused);
void add_selection(Program& program, Entry<StatisticParameters> entry, std::int64_t rank,
                   int digits, Basis basis, Place target, std::int64_t unused);

}  // namespace ndpad::cuda
