// Where the lines of a pass lie side by side only in short runs, or not at all, a kernel would work
// on a few at a time. A bundle of them is then packed side by side in a stage on the stack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu/compute/lines.hpp"
#include "cpu/copy/kernels.hpp"
#include "cpu/split.hpp"

namespace ndpad::cpu {

inline constexpr std::int64_t bundle_stage_bytes = 16384;
using BundleStage = Uninitialized<std::byte, bundle_stage_bytes>;

// Copies with the kernel that suits the size of the elements.
void copy_cells(const CopyKernels& kernels, const Grid& grid);

// Rows by columns of runs. A run is one line, or several side by side.
struct Bundle {
  std::byte* first;  // Cell 0 of the first line.
  std::int64_t step;
  std::int64_t element_size;
  std::int64_t run_bytes;
  LineAxis rows;
  LineAxis columns;

  // The same lines, with their cell `from` at the start of a stage.
  [[nodiscard]] Lines staged(std::byte* stage, std::int64_t from) const {
    const std::int64_t bytes = rows.size * columns.size * run_bytes;
    return {stage - from * bytes, bytes, bytes / element_size, element_size};
  }

  // These copy the cells [from, from + cells) of each line.
  void pack(const CopyKernels& kernels, std::byte* stage, std::int64_t from,
            std::int64_t cells) const;
  void unpack(const CopyKernels& kernels, std::byte* stage, std::int64_t from,
              std::int64_t cells) const;
};

// Cuts a pass into bundles and divides them among threads.
class Bundles {
 public:
  // Nothing if the lines are better left where they are. A stage must hold `cells` cells of each.
  // `packs_singles` says whether that pays for lines that have no neighbour in memory.
  static std::optional<Bundles> of(const BorderPass& pass, std::int64_t element_size,
                                   std::int64_t cells, bool packs_singles);

  // Calls visit(bundle) on them all. `cost` is as in Batches.
  template <class Visitor>
  void for_each(std::byte* output, std::int64_t cost, const Visitor& visit) const {
    split_among_threads(count_, workers_for(lines_ * cost / reuse_penalty), lines_ * cost,
                        [&](std::int64_t first, std::int64_t last, int /*worker*/) {
                          for (; first < last; ++first) visit(at(output, first));
                        });
  }

 private:
  struct Cut {
    std::size_t axis = SIZE_MAX;  // Of the pass's `across`, if any.
    std::int64_t each = 1;        // The indices that a bundle takes.
  };

  Bundles(const BorderPass& pass, std::int64_t element_size)
      : pass_(&pass), element_size_(element_size), axes_(pass.across.size()) {}

  [[nodiscard]] std::int64_t taken_of(std::size_t axis) const {
    return axis == columns_.axis ? columns_.each : axis == rows_.axis ? rows_.each : 1;
  }
  [[nodiscard]] Bundle at(std::byte* output, std::int64_t index) const;

  const BorderPass* pass_;
  std::int64_t element_size_;
  std::size_t axes_;  // Those of `across`, without the one of the runs.
  std::int64_t run_ = 1;
  Cut rows_;
  Cut columns_;
  std::int64_t lines_ = 1;
  std::int64_t count_ = 1;
};

}  // namespace ndpad::cpu
