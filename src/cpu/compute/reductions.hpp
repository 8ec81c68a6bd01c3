// The maximum, minimum and mean of lines.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/compute/lines.hpp"
#include "cpu/simd.hpp"
#include "rules/numbers.hpp"

namespace ndpad::cpu {

// Stores the statistic of the first `cells` cells of each line in `results`, one after another.
// The result does not depend on the instruction set or the number of threads.
using Reduction = void (*)(Isa isa, Lines lines, std::int64_t cells, std::byte* results);

Reduction find_reduction(DType dtype, Mode mode);

// Whether the order of the cells makes no difference. If it does, these say what the order is.
constexpr bool takes_any_order(DType dtype, Mode mode) {
  return mode != Mode::mean || (!has_nan(dtype) && dtype.size <= 2);
}

// A contiguous line of so many cells is summed as a tree, and a shorter one from first to last.
inline constexpr std::int64_t shortest_summed_along = 8;
constexpr std::int64_t first_half(std::int64_t cells) { return cells / 16 * 8; }

struct Cells {
  std::int64_t first;
  std::int64_t count;
};

// The cells below one of the `branches` nodes at some depth of that tree.
constexpr Cells branch_of(std::int64_t cells, std::int64_t branch, std::int64_t branches) {
  Cells found{0, cells};
  for (std::int64_t bit = branches / 2; bit > 0; bit /= 2) {
    const std::int64_t half = first_half(found.count);
    found = (branch & bit) != 0 ? Cells{found.first + half, found.count - half}
                                : Cells{found.first, half};
  }
  return found;
}

// Other lines are summed from first to last, unless they are this long and lie side by side. Then a
// few channels are interleaved, and wider rows are cut into even parts, whose sums are added in
// turn.
inline constexpr std::int64_t shortest_reordered = 64;
constexpr std::int64_t parts_of_sum(std::int64_t cells, std::int64_t element_size) {
  return element_size < 8 && cells >= 512 ? 4 : 1;
}
constexpr Cells part_of(std::int64_t cells, std::int64_t part, std::int64_t parts) {
  return {cells * part / parts, cells * (part + 1) / parts - cells * part / parts};
}

// A reduction in steps, for cells that come a few at a time. Each line has a partial result.
struct Accumulator {
  std::int64_t partial_size;
  // Takes in `cells` cells of lines that lie side by side. Fewer than `wide_row` lines cannot
  // continue the results that are there.
  void (*absorb)(Isa isa, Lines lines, std::int64_t cells, void* partials, bool continues);
  void (*combine)(void* partials, const void* later, std::int64_t count);
  void (*finish)(Isa isa, const void* partials, std::int64_t count, std::int64_t cells,
                 std::byte* results);
};

inline constexpr std::int64_t wide_row = 16;

Accumulator find_accumulator(DType dtype, Mode mode);

}  // namespace ndpad::cpu
