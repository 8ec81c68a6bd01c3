#include "cpu/pieces.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "cpu/copy/kernels.hpp"
#include "cpu/executable.hpp"
#include "cpu/threads.hpp"
#include "rules/modes.hpp"

namespace ndpad::cpu {
namespace {

// Making a plan takes about as long as writing so many rows run by run, in place of by its
// programs.
constexpr std::int64_t rows_worth_a_plan = 128;
// The same for cells that are gathered one by one.
constexpr std::int64_t cells_worth_a_plan = 4096;
// Rows from this length on hide the calls for their runs.
constexpr std::int64_t long_row_bytes = 1024;
constexpr std::int64_t band_bytes = 64 << 10;
constexpr std::int64_t fewest_band_rows = 16;
constexpr std::int64_t tasks_per_worker = 8;

// A fill as the kernels take it: a pattern for spans, and a whole element for strided cells.
struct FillSource {
  Pattern pattern;
  std::vector<std::byte> element;
};

// Writes a piece run by run, with no plan of its own.
class RunWriter {
 public:
  RunWriter(const Pieces& pieces, const Frame& frame, std::span<const FillSource> fills,
            const CopyKernels& kernels)
      : pieces_(pieces), frame_(frame), fills_(fills), kernels_(kernels) {}

  // The indices of its slowest axis are cut into `bands` parts.
  void write(std::size_t piece, std::byte* output, std::int64_t band, std::int64_t bands) {
    const std::byte* source = pieces_.list[piece].source;
    std::byte* target = output + pieces_.target_offset(piece);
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
    rows_ = runs(frame_.axes.size() - 1, 0, axis(frame_.axes.size() - 1).out_size);
    const std::int64_t size = axis(0).out_size;
    const std::int64_t each = bands == 1 ? size : ceil_div(size, bands);
    range(0, {source, target}, std::min(band * each, size), std::min((band + 1) * each, size));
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
    const bool is_row = level + 1 == frame_.axes.size() && end - begin == axis(level).out_size;
    is_row ? write_all(*rows_) : write_all(runs(level, begin, end));
  }

  void one_run(std::size_t level, Place place, const Run& run, std::int64_t index) const {
    const std::int64_t stride = frame_.axes[level].out_stride;
    const auto [dense, inner_fill] = levels_[level];
    std::byte* const target = place.target + index * stride;
    if (run.kind == Run::Kind::repeat) {
      if (dense) return kernels_.repeat(target, run.source * stride, run.count * stride, stores);
      for (const std::int64_t last = index + run.count; index < last; index += run.source) {
        range(level, place, index, std::min(index + run.source, last));
      }
      return;
    }
    const int fill = std::max(place.fill, run.fill);
    if (fill != no_fill && fill >= inner_fill && dense) {
      return kernels_.fill(target, fills_[fill].pattern, run.count * stride, stores);
    }
    const std::byte* const source = place.source + run.source * axis(level).in_stride;
    const std::int64_t step = fill == no_fill ? run.step * axis(level).in_stride : 0;
    if (level + 1 < frame_.axes.size()) {
      const std::int64_t inner = axis(level + 1).out_size;
      for (std::int64_t i = 0; i < run.count; ++i) {
        range(level + 1, {source + i * step, target + i * stride, fill}, 0, inner);
      }
    } else if (dense && step == stride) {
      kernels_.copy(target, source, run.count * stride, stores);
    } else if (dense && step == 0) {
      kernels_.fill(target, make_pattern(source, stride), run.count * stride, stores);
    } else {
      kernels_.copy_grid({fill == no_fill ? source : fills_[fill].element.data(),
                          target,
                          frame_.element_size,
                          {1, 0, 0},
                          {run.count, step, stride}});
    }
  }

  static constexpr Stores stores = Stores::cached;

  const Pieces& pieces_;
  const Frame& frame_;
  std::span<const FillSource> fills_;
  const CopyKernels& kernels_;
  std::size_t piece_ = 0;
  std::array<Level, max_rank> levels_;
  std::optional<Runs> rows_;  // Of the whole last axis.
};

// Calls work(first, last) on stretches of [0, count), on as many threads as the bytes are worth.
template <class Work>
void share_out(std::int64_t count, std::int64_t bytes, const Work& work) {
  const int workers = workers_for(bytes);
  if (workers == 1) return work(0, count);
  const std::int64_t each = ceil_div(count, workers * tasks_per_worker);
  parallel_for({ceil_div(count, each), workers, bytes}, [&](std::int64_t task, int /*worker*/) {
    work(task * each, std::min((task + 1) * each, count));
  });
}

void write_by_runs(const Pieces& pieces, const Frame& frame, std::byte* output) {
  std::vector<FillSource> fills;
  for (const Scalar& value : frame.fills) {
    FillSource& fill = fills.emplace_back(FillSource{make_pattern(value.bytes(), pieces.dtype.size),
                                                     std::vector<std::byte>(frame.element_size)});
    copy_kernels(current_isa())
        .fill(fill.element.data(), fill.pattern, frame.element_size, Stores::cached);
  }
  const std::int64_t count = std::ssize(pieces.list);
  // Interleaved pieces share cache lines, so they all take their turn in one band before the next.
  const bool interleaved = !frame.axes.empty() && frame.axes[0].index != pieces.axis &&
                           std::abs(pieces.step) < std::abs(frame.axes[0].out_stride);
  std::int64_t bands = pieces.bytes / band_bytes / (interleaved ? 1 : 4 * count);
  if (interleaved) {
    bands = std::min(bands, ceil_div(pieces.at(0, frame.axes[0].index).out_size, fewest_band_rows));
  }
  bands = frame.axes.empty() ? 1 : std::max<std::int64_t>(bands, 1);
  const CopyKernels& kernels = copy_kernels(current_isa());
  const auto write = [&](std::int64_t first, std::int64_t last) {
    RunWriter writer(pieces, frame, fills, kernels);
    for (std::int64_t unit = first; unit < last; ++unit) {
      if (interleaved) {
        writer.write(unit % count, output, unit / count, bands);
      } else {
        writer.write(unit / bands, output, unit % bands, bands);
      }
    }
  };
  share_out(count * bands, pieces.bytes, write);
}

bool is_worth_plans(const Pieces& pieces, const Frame& frame) {
  if (frame.axes.empty()) return false;
  const Frame::Axis& last = frame.axes.back();
  const std::int64_t size = frame.element_size;
  const std::int64_t cells = pieces.bytes / size / std::ssize(pieces.list);
  std::int64_t row = 0;
  bool gathers = false;
  for (std::size_t piece = 0; piece < pieces.list.size(); ++piece) {
    const PieceAxis& axis = pieces.at(piece, last.index);
    row = std::max(row, axis.out_size);
    gathers = gathers || (axis.in_stride != size && axis.in_stride != 0 && axis.size > 1);
  }
  // Plans would pass over interleaved cells once for each piece.
  if (last.out_stride != size && std::abs(pieces.step) < std::abs(last.out_stride)) return false;
  gathers = gathers || any_side(pieces.spec.axes[last.index], [](const Side& side) {
              return reads_input(side) && side.mode != Mode::edge && side.mode != Mode::wrap;
            });
  if (gathers && size < 64 && cells > cells_worth_a_plan) return true;
  return cells / row > rows_worth_a_plan && row * size < long_row_bytes;
}

// These plans stay out of the thread's recent ones, since a batch's sizes seldom come again.
void write_by_plans(const Pieces& pieces, std::byte* output) {
  std::vector<Executable> plans;
  plans.reserve(pieces.list.size());
  for (std::size_t piece = 0; piece < pieces.list.size(); ++piece) {
    plans.emplace_back(pieces.plan(piece, Device::cpu), current_isa());
  }
  const auto run = [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t piece = first; piece < last; ++piece) {
      plans[piece].run(pieces.list[piece].source, output + pieces.target_offset(piece));
    }
  };
  // Other modes may allocate, which a task must not. And a few pieces would not share out evenly.
  if (!maps_each_axis(pieces.spec) || std::ssize(plans) < 4 * workers_for(pieces.bytes)) {
    return run(0, std::ssize(plans));
  }
  share_out(std::ssize(plans), pieces.bytes, [&](std::int64_t first, std::int64_t last) {
    const HostScope alone({1});
    run(first, last);
  });
}

}  // namespace

void run_pieces(const Pieces& pieces, std::byte* output) {
  if (pieces.list.empty()) return;
  if (maps_each_axis(pieces.spec) && !pieces.spec.fill) {
    const Frame frame(pieces);
    if (!is_worth_plans(pieces, frame)) return write_by_runs(pieces, frame, output);
  }
  write_by_plans(pieces, output);
}

}  // namespace ndpad::cpu
