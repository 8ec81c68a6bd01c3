#include "cpu/copy/program.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace ndpad::cpu {
namespace {

// One lane of output, which is as many bytes as every element has a multiple of:
// its offset in the input, or in a block made of `fill`.
struct Cell {
  std::int64_t offset;
  int fill;
};

// The offsets of the first and last lane that a window must reach.
struct Window {
  std::int64_t low = INT64_MAX;
  std::int64_t high = INT64_MIN;

  bool take(std::int64_t offset, std::int64_t size) {
    if (std::max(high, offset) - std::min(low, offset) >= size) return false;
    low = std::min(low, offset);
    high = std::max(high, offset);
    return true;
  }
  [[nodiscard]] std::int64_t start_or(std::int64_t unused) const {
    return low <= high ? low : unused;
  }
};

class Compiler {
 public:
  Compiler(const CopyPlan& plan, Shuffle shuffle, std::size_t level)
      : plan_(plan),
        shuffle_(shuffle),
        lane_(std::gcd(plan.element_size, 8)),
        is_masked_(std::ranges::any_of(plan.axes, &CopyAxis::picks_fill)) {
    for (const CopyAxis& axis : std::span(plan.axes).subspan(level)) {
      program_.has_fill |= axis.before.fill != no_fill || axis.after.fill != no_fill;
    }
    cells_.reserve(most_shuffled_bytes / lane_);
  }

  void add_block(std::size_t level, std::int64_t source, int fill) {
    if (level < plan_.axes.size()) {
      add_range(level, 0, plan_.axes[level].out_size, source, fill);
      return;
    }
    for (std::int64_t at = 0; at < plan_.element_size; at += lane_) {
      cells_.push_back({fill == no_fill ? source + at : std::ssize(cells_) * lane_, fill});
    }
  }

  void add_range(std::size_t level, std::int64_t begin, std::int64_t end, std::int64_t source,
                 int fill) {
    const CopyAxis& axis = plan_.axes[level];
    const std::int64_t lanes = plan_.block_bytes(level + 1) / lane_;
    for (const Run& run : Runs(axis, begin, end)) {
      if (run.kind == Run::Kind::repeat) {
        for (std::int64_t i = 0; i < run.count * lanes; ++i) {
          cells_.push_back(*(cells_.end() - run.source * lanes));
        }
        continue;
      }
      add_run(level, run, source, fill);
    }
  }

  void add_run(std::size_t level, const Run& run, std::int64_t source, int fill) {
    const CopyAxis& axis = plan_.axes[level];
    const std::int64_t period = run.kind == Run::Kind::spread ? axis.gap + 1 : 1;
    source += run.source * axis.in_stride;
    for (std::int64_t i = 0; i < run.count; i += period, source += run.step * axis.in_stride) {
      add_block(level + 1, source, std::max(fill, run.fill));
      for (std::int64_t j = 1; j < period; ++j) add_block(level + 1, source, axis.before.fill);
    }
  }

  void end_head() {
    program_.head_bytes = emit_steps();
    program_.head_steps = program_.steps.size();
  }

  void add_tail(std::int64_t body_source, std::int64_t body_bytes) {
    program_.body_source = body_source;
    program_.body_bytes = body_bytes;
    program_.tail_bytes = emit_steps();
    reads(body_source, body_bytes);
  }

  Program finish(std::int64_t blocks) {
    program_.blocks = blocks;
    program_.tables.resize(tables_.size() / sizeof(TableLine) + 1);
    std::copy(tables_.begin(), tables_.end(), reinterpret_cast<std::byte*>(program_.tables.data()));
    return std::move(program_);
  }

 private:
  void reads(std::int64_t offset, std::int64_t bytes) {
    program_.loads.begin = std::min(program_.loads.begin, offset);
    program_.loads.end = std::max(program_.loads.end, offset + bytes);
  }

  // Each step takes as many cells as its two windows reach. Returns the bytes covered.
  std::int64_t emit_steps() {
    const std::int64_t reach = shuffle_.window - lane_ + 1;
    std::span<const Cell> cells = cells_;
    std::int64_t bytes = 0;
    do {
      std::array<Window, 2> windows;
      const auto most = std::min<std::size_t>(cells.size(), shuffle_.width / lane_);
      std::size_t count = 0;
      for (; count < most; ++count) {
        const auto [offset, fill] = cells[count];
        if (fill == no_fill && !windows[0].take(offset, reach) && !windows[1].take(offset, reach))
          break;
      }
      const std::int64_t first = windows[0].start_or(0);
      emit_step({{first, windows[1].start_or(first)}, bytes}, cells.first(count));
      bytes += static_cast<std::int64_t>(count) * lane_;
      cells = cells.subspan(count);
    } while (!cells.empty());
    cells_.clear();
    return bytes;
  }

  void emit_step(Step step, std::span<const Cell> cells) {
    const auto [window, width] = shuffle_;
    program_.steps.push_back(step);
    for (const std::int64_t load : step.loads) reads(load, window);

    const std::size_t start = tables_.size();
    tables_.resize(start + static_cast<std::size_t>(program_.has_fill ? 2 * width : width));
    std::byte* entry = &tables_[start];
    for (const Cell& cell : cells) {
      if (cell.fill == no_fill) {
        std::int64_t index = cell.offset - step.loads[0];
        if (index < 0 || index + lane_ > window) index = window + cell.offset - step.loads[1];
        for (std::int64_t i = 0; i < lane_; ++i) entry[i] = static_cast<std::byte>(index + i);
      } else if (const Fill& fill = plan_.fills[cell.fill]) {
        for (std::int64_t i = 0; i < lane_; ++i) {
          entry[i] = from_fill;
          entry[width + i] =
              is_masked_ ? std::byte{0xff} : fill->bytes()[(cell.offset + i) % fill->dtype().size];
        }
      } else {
        std::fill_n(entry, lane_, from_fill);
      }
      entry += lane_;
    }
  }

  const CopyPlan& plan_;
  Shuffle shuffle_;
  std::int64_t lane_;
  bool is_masked_;
  Program program_;
  std::vector<Cell> cells_;
  std::vector<std::byte> tables_;
};

}  // namespace

Program compile_blocks(const CopyPlan& plan, Shuffle shuffle, std::size_t level, std::int64_t count,
                       std::int64_t step) {
  Compiler compiler(plan, shuffle, level);
  for (std::int64_t i = 0; i < count; ++i) compiler.add_block(level, i * step, no_fill);
  compiler.end_head();
  return compiler.finish(count);
}

Program compile_spread(const CopyPlan& plan, Shuffle shuffle, std::size_t level,
                       std::int64_t count) {
  Compiler compiler(plan, shuffle, level);
  const std::int64_t blocks = count * (plan.axes[level].gap + 1);
  compiler.add_run(level, {Run::Kind::spread, 1, no_fill, blocks, 0}, 0, no_fill);
  compiler.end_head();
  return compiler.finish(blocks);
}

Program compile_row(const CopyPlan& plan, Shuffle shuffle) {
  const std::size_t level = plan.axes.size() - 1;
  const CopyAxis& axis = plan.axes[level];
  Compiler compiler(plan, shuffle, level);
  compiler.add_range(level, 0, axis.body_begin(), 0, no_fill);
  compiler.end_head();
  compiler.add_range(level, axis.body_end(), axis.out_size, 0, no_fill);
  compiler.add_tail((axis.body_begin() - axis.shift) * plan.element_size,
                    (axis.body_end() - axis.body_begin()) * plan.element_size);
  return compiler.finish(1);
}

}  // namespace ndpad::cpu
