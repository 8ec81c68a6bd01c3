// Writes a piece run by run, with no plan of its own.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "cpu/copy/kernels.hpp"
#include "plan/pieces.hpp"

namespace ndpad::cpu {

// A fill as the kernels take it: a pattern for spans, and a whole element for strided cells.
struct FillSource {
  Pattern pattern;
  std::vector<std::byte> element;
};

class RunWriter {
 public:
  RunWriter(const Pieces& pieces, const Frame& frame, std::span<const FillSource> fills,
            const CopyKernels& kernels, Stores stores)
      : pieces_(pieces), frame_(frame), fills_(fills), kernels_(kernels), stores_(stores) {}

  // Writes the indices [begin, end) of the piece's slowest axis. Index 0 would go to `target`.
  void write(std::size_t piece, std::byte* target, std::int64_t begin, std::int64_t end) {
    const std::byte* source = pieces_.list[piece].source;
    if (frame_.axes.empty()) {
      kernels_.copy(target, source, frame_.element_size, Stores::cached);
      return;
    }
    piece_ = piece;
    std::int64_t bytes = frame_.element_size;
    bool dense = true;
    int top_fill = no_fill;
    for (std::size_t level = frame_.axes.size(); level-- > 0;) {
      const Frame::Axis& axis = frame_.axes[level];
      const std::int64_t count = pieces_.at(piece, axis.index).out_size;
      dense = dense && axis.out_stride == bytes;
      levels_[level] = {dense, top_fill};
      bytes *= count;
      top_fill = std::max({top_fill, axis.before.fill, axis.after.fill});
    }
    const std::size_t last = frame_.axes.size() - 1;
    if (last > 0) rows_.emplace(runs(last, 0, axis(last).out_size));
    range(0, {source, target}, begin, end);
  }

 private:
  struct Level {
    bool dense;      // Its blocks are contiguous and adjacent in the output.
    int inner_fill;  // The highest fill inside one of them.
  };

  struct Place {
    const std::byte* source;
    std::byte* target;
    int fill = no_fill;
  };

  [[nodiscard]] const PieceAxis& axis(std::size_t level) const {
    return pieces_.at(piece_, frame_.axes[level].index);
  }

  [[nodiscard]] Runs runs(std::size_t level, std::int64_t begin, std::int64_t end) const {
    const auto [size, out_size, shift, in_stride] = axis(level);
    return {
        {size, out_size, shift, frame_.axes[level].before, frame_.axes[level].after}, begin, end};
  }

  void range(std::size_t level, Place place, std::int64_t begin, std::int64_t end) const {
    const auto write_all = [&](const Runs& all) {
      for (const Run& run : all)
        one_run(level, place, run, std::exchange(begin, begin + run.count));
    };
    const bool is_row =
        rows_ && level + 1 == frame_.axes.size() && end - begin == axis(level).out_size;
    is_row ? write_all(*rows_) : write_all(runs(level, begin, end));
  }

  void one_run(std::size_t level, Place place, const Run& run, std::int64_t index) const {
    const std::int64_t stride = frame_.axes[level].out_stride;
    const auto [dense, inner_fill] = levels_[level];
    std::byte* const target = place.target + index * stride;
    if (run.kind == Run::Kind::repeat) {
      if (dense) return kernels_.repeat(target, run.source * stride, run.count * stride, stores_);
      for (const std::int64_t last = index + run.count; index < last; index += run.source) {
        range(level, place, index, std::min(index + run.source, last));
      }
      return;
    }
    const int fill = std::max(place.fill, run.fill);
    if (fill != no_fill && fill >= inner_fill && dense) {
      return kernels_.fill(target, fills_[fill].pattern, run.count * stride, stores_);
    }
    const std::byte* const source = place.source + run.source * axis(level).in_stride;
    const std::int64_t step = fill == no_fill ? run.step * axis(level).in_stride : 0;
    if (level + 1 < frame_.axes.size()) {
      const std::int64_t inner = axis(level + 1).out_size;
      for (std::int64_t i = 0; i < run.count; ++i) {
        range(level + 1, {source + i * step, target + i * stride, fill}, 0, inner);
      }
    } else if (dense && step == stride) {
      kernels_.copy(target, source, run.count * stride, stores_);
    } else if (dense && step == 0) {
      kernels_.fill(target, make_pattern(source, stride), run.count * stride, stores_);
    } else {
      kernels_.copy_grid({fill == no_fill ? source : fills_[fill].element.data(),
                          target,
                          frame_.element_size,
                          {1, 0, 0},
                          {run.count, step, stride}});
    }
  }

  const Pieces& pieces_;
  const Frame& frame_;
  std::span<const FillSource> fills_;
  const CopyKernels& kernels_;
  Stores stores_;
  std::size_t piece_ = 0;
  std::array<Level, max_rank> levels_;
  std::optional<Runs> rows_;  // The runs of the whole last axis, unless it is the only axis.
};

}  // namespace ndpad::cpu
