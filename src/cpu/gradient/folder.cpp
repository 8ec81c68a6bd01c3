#include "cpu/gradient/folder.hpp"

#include <algorithm>
#include <array>

#include "cpu/threads.hpp"
#include "rules/gradient.hpp"

namespace ndpad::cpu {
namespace {

// Borders are added while their tile is in the L1 cache.
constexpr std::int64_t tile_bytes = 16 << 10;
constexpr std::int64_t most_channels = 256;
// Longer rows are faster without shuffles.
constexpr std::int64_t longest_program_row = 48;
constexpr std::int64_t most_program_cells = 1024;

std::int64_t source_cells(std::span<const FoldAxis> axes) {
  std::int64_t cells = 1;
  for (const FoldAxis& axis : axes) cells *= axis.source_size;
  return cells;
}

}  // namespace

Folder::Folder(Fold fold, Isa isa)
    : kernels_(fold_kernels(isa, fold.source)),
      copy_(&copy_kernels(isa)),
      target_size_(fold.target.size) {
  const DType sums = sum_dtype(fold.source);
  if (fold.target != sums) round_ = fold_kernels(isa, fold.target).round;
  const std::int64_t source_bytes = source_cells(fold.axes) * fold.source.size;
  schedule_.axes = std::move(fold.axes);
  schedule_.cells_from.assign(schedule_.axes.size() + 1, 1);
  for (std::size_t level = schedule_.axes.size(); level-- > 0;) {
    schedule_.cells_from[level] = schedule_.cells_from[level + 1] * schedule_.axes[level].size;
  }
  traffic_ = source_bytes / 2 + schedule_.cells_from[0] * target_size_ / 2;
  choose_leaf(fold.source.size);
  choose_tiles(sums.size);
}

// This decides the order of the sums, so it may not depend on the threads or the instruction set.
void Folder::choose_leaf(std::int64_t element_size) {
  std::vector<FoldAxis>& axes = schedule_.axes;
  const FoldAxis& last = axes.back();
  const bool has_channels = axes.size() > 1 && last.is_identity() && last.size <= most_channels &&
                            axes[axes.size() - 2].source_stride == last.size * element_size;
  const std::size_t row = axes.size() - (has_channels ? 2 : 1);

  // Compiling a block takes as long as running it some tens of times.
  const std::int64_t most_cells =
      std::clamp<std::int64_t>(source_cells(axes) / 16, 128, most_program_cells);
  const bool is_short = schedule_.cells_from[row] <= longest_program_row;
  for (std::size_t level = 0; is_short && level <= row; ++level) {
    const std::span block = std::span(axes).subspan(level);
    if (std::max(source_cells(block), schedule_.cells_from[level]) > most_cells) continue;
    // Blocks are replayed four at a time.
    if (level > 0 && level < row && axes[level - 1].size < 4) continue;
    schedule_.program = compile_taps(block, element_size, kernels_.shape);
    schedule_.leaf = level;
    if (schedule_.program) return;
  }
  schedule_.leaf = row;
  if (has_channels) {
    schedule_.channels = last.size;
    axes.pop_back();
  }
}

void Folder::choose_tiles(std::int64_t sum_size) {
  const std::vector<std::int64_t>& cells = schedule_.cells_from;
  const std::int64_t capacity = tile_bytes / sum_size;
  // A small target of many sources still gets enough tiles for the threads.
  const std::int64_t fewest_tiles = std::clamp<std::int64_t>(traffic_ >> 15, 1, 64);
  const std::int64_t wanted = std::clamp<std::int64_t>(cells[0] / fewest_tiles, 256, capacity);
  if (schedule_.program && schedule_.leaf == 0) {
    tile_count_ = schedule_.axes[0].size;
    return;
  }
  const std::size_t deepest = schedule_.leaf - (schedule_.program ? 1 : 0);
  for (; tile_level_ < deepest && cells[tile_level_ + 1] > wanted; ++tile_level_) {
    tiles_ *= schedule_.axes[tile_level_].size;
  }
  const std::int64_t size = schedule_.axes[tile_level_].size;
  const std::int64_t fitting = std::max<std::int64_t>(wanted / cells[tile_level_ + 1], 1);
  const std::int64_t multiple = fitting >= 64 ? 16 : (fitting >= 4 ? 4 : 1);
  const std::int64_t even = ceil_div(size, ceil_div(size, fitting / multiple * multiple));
  tile_count_ = ceil_div(even, multiple) * multiple;
  tiles_per_axis_ = ceil_div(size, tile_count_);
  tiles_ *= tiles_per_axis_;
}

std::int64_t Folder::first_cell(std::int64_t tile) const {
  return tile / tiles_per_axis_ * schedule_.cells_from[tile_level_] +
         tile % tiles_per_axis_ * tile_count_ * schedule_.cells_from[tile_level_ + 1];
}

void Folder::run_tiles(std::int64_t begin, std::int64_t end, const std::byte* source,
                       std::byte* target) const {
  alignas(64) std::array<std::byte, tile_bytes + tile_overshoot> stage;
  const bool streamed = schedule_.cells_from[0] * target_size_ >= smallest_streamed_output;
  std::byte* const limit = target + first_cell(end) * target_size_;
  target += first_cell(begin) * target_size_;

  Tile tile{{}, tile_level_, 0};
  for (std::size_t level = 0; level <= tile_level_; ++level) {
    tile.index.push_back(begin == 0 ? 0
                                    : first_cell(begin) % schedule_.cells_from[level] /
                                          schedule_.cells_from[level + 1]);
  }
  while (target < limit) {
    tile.count = std::min(tile_count_, schedule_.axes[tile_level_].size - tile.index[tile_level_]);
    const std::int64_t cells = tile.count * schedule_.cells_from[tile_level_ + 1];
    const std::int64_t bytes = cells * target_size_;
    // What overshoots a tile is overwritten by the next.
    const bool has_room = !schedule_.program || limit - target >= bytes + tile_overshoot;
    if (round_ == nullptr && !streamed && has_room) {
      kernels_.sum(schedule_, tile, source, target);
    } else {
      kernels_.sum(schedule_, tile, source, stage.data());
      if (round_ != nullptr) round_(streamed ? stage.data() : target, stage.data(), cells);
      if (round_ == nullptr || streamed) {
        copy_->copy(target, stage.data(), bytes, streamed ? Stores::streamed : Stores::cached);
      }
    }
    target += bytes;
    tile.index[tile_level_] += tile.count;
    for (std::size_t level = tile_level_;
         level > 0 && tile.index[level] == schedule_.axes[level].size; --level) {
      tile.index[level] = 0;
      ++tile.index[level - 1];
    }
  }
  if (streamed) copy_->fence();
}

void Folder::run(const std::byte* source, std::byte* target) const {
  const int workers = workers_for(traffic_);
  // A huge fold is cut into tasks even for one thread, so that it can be interrupted.
  if (workers == 1 && traffic_ < 64 << 20) return run_tiles(0, tiles_, source, target);
  const std::int64_t each = ceil_div(tiles_, std::max(std::int64_t{8} * workers, traffic_ >> 25));
  parallel_for({ceil_div(tiles_, each), workers, traffic_}, [&](std::int64_t task, int /*worker*/) {
    run_tiles(task * each, std::min((task + 1) * each, tiles_), source, target);
  });
}

}  // namespace ndpad::cpu
