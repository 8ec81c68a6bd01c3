// The parameters of the kernels that run a Fold, and the source rows that each target row sums.
#pragma once

#include <array>
#include <cstdint>

#include "cuda/kernels/indices.hpp"
#include "cuda/kernels/memory.hpp"
#include "plan/gradient_plan.hpp"

namespace ndpad::cuda {

// A Term in narrower numbers.
template <class Index>
struct alignas(8) TermWalk {
  Index target = 0;
  Index count = 0;
  Index source = 0;
  Index step = 1;
  Index period = 0;
  unsigned repeats = 1;
  bool weighted = false;
  // Whether each target cell has one source cell, and those are evenly spaced in memory.
  bool straight = false;
  Weight weight;

  NDPAD_DEVICE bool covers(Index index) const { return index - target < count; }
  NDPAD_DEVICE Index cell(Index index, unsigned repeat) const {
    return source + (index - target) * step + repeat * period;
  }
};

template <class Index>
struct alignas(8) FoldWalk {
  Divisor<Index> size;
  Index stride = 0;  // Of the source, in bytes.
  // The core cells have one source cell each, `core_shift` further on, with a weight of one.
  Index core_begin = 0;
  Index core_count = 0;
  Index core_shift = 0;
  int first_term = 0;
  int end_term = 0;
};

// An axis that FoldBricks folds in shared memory, where strides count cells.
struct BrickAxis {
  int level = 0;
  Narrow source_block = 0;  // The cells of this axis and the faster ones.
  SmallDivisor target_block;
  Narrow gap = 0;  // The cells by which the two differ along this axis.
  SmallDivisor stride;
  SmallDivisor rim;           // The target's cells outside the core.
  Narrow blocks_at_once = 0;  // The blocks whose rims the threads cover together.
};

template <class Index>
struct FoldParameters {
  static constexpr int most_axes = sizeof(Index) == 4 ? 6 : max_rank + 1;
  static constexpr int most_terms =
      sizeof(Index) == 4 ? 12 : Fold::most_folded_axes * ndpad::most_terms + 1;

  int rank = 0;
  int split = 0;  // The axes before this one make a row, and the others count the rows.
  Index rows = 0;
  Divisor<Index> row;  // The target's cells in one row.

  unsigned team_bits = 0;  // So many threads, as a power of two, share a row or a chunk of it.

  // For FoldRows, where a row is the axis `split - 1`, with any identity axis inside it.
  bool aligned = false;
  Divisor<Index> element;  // The size of that identity axis.
  Divisor<Index> chunks;   // How many a row is cut into.

  // For FoldBricks, where a row is a brick: a contiguous plane or volume of the source.
  SmallDivisor brick;  // The cells of one, in the source.
  unsigned bricks_per_block = 0;
  bool bricks_adjoin = false;
  Narrow body_offset = 0;  // In a brick, of the cell that becomes the target's first.
  int brick_rank = 0;
  std::array<BrickAxis, Fold::most_folded_axes> brick_axes;

  std::array<FoldWalk<Index>, most_axes> axes;  // From the fastest.
  std::array<TermWalk<Index>, most_terms> terms;
};

enum class FoldKernel { rows, bricks };

// FoldBricks exists only where the source and the target have the same float type.
template <class Index>
Entry<FoldParameters<Index>> fold_entry(FoldKernel kernel, DType source, DType target);

constexpr unsigned cells_per_thread(std::size_t size) { return size >= 4 ? 32 / size : 16; }

// A plane of 66 x 66 floats fits, and eight blocks still fit on a multiprocessor.
constexpr unsigned brick_capacity(std::size_t size) { return size == 8 ? 2560 : 5120; }

template <class Index, class Sum>
struct SourceRow {
  Index offset = 0;  // In the source, even if there is no choice.
  Sum weight = 1;
  unsigned choices = 1;  // How many source rows the target row has.
};

template <class Sum, class Index>
NDPAD_DEVICE SourceRow<Index, Sum> find_source_row(const FoldParameters<Index>& map, Index row,
                                                   unsigned choice) {
  SourceRow<Index, Sum> found;
  NDPAD_ROLLED
  for (int level = map.split; level < map.rank; ++level) {
    const FoldWalk<Index>& axis = map.axes[level];
    const Index index = axis.size.take(row);
    Index cell = index + axis.core_shift;
    if (index - axis.core_begin >= axis.core_count) {
      unsigned cells = 0;
      NDPAD_ROLLED
      for (int next = axis.first_term; next < axis.end_term; ++next) {
        if (map.terms[next].covers(index)) cells += map.terms[next].repeats;
      }
      found.choices *= cells;
      if (cells == 0) break;
      unsigned repeat = choice % cells;
      choice /= cells;
      int next = axis.first_term;
      NDPAD_ROLLED
      for (; !map.terms[next].covers(index) || repeat >= map.terms[next].repeats; ++next) {
        if (map.terms[next].covers(index)) repeat -= map.terms[next].repeats;
      }
      const TermWalk<Index>& term = map.terms[next];
      cell = term.cell(index, repeat);
      if (term.weighted) found.weight *= term.weight.template at<Sum>(cell);
    }
    found.offset += cell * axis.stride;
  }
  return found;
}

// Calls visit(offset, weight), always in the same order.
template <class Sum, class Index, class Visitor>
NDPAD_DEVICE void for_each_source_row(const FoldParameters<Index>& map, Index row, Visitor visit) {
  NDPAD_ROLLED
  for (unsigned choice = 0, choices = 1; choice < choices; ++choice) {
    const auto found = find_source_row<Sum>(map, row, choice);
    choices = found.choices;
    if (choices > 0) visit(found.offset, found.weight);
  }
}

}  // namespace ndpad::cuda
