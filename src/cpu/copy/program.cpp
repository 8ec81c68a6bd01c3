#include "cpu/copy/program.hpp"

#include <algorithm>
#include <span>

namespace ndpad::cpu {
namespace {

// One lane of output: its offset in the input, or in an element made of `fill`.
struct Cell {
  std::int64_t offset;
  int fill;
};

class Compiler {
 public:
  Compiler(const CopyPlan& plan, Shuffles shuffles, std::size_t level, std::int64_t step)
      : plan_(plan) {
    std::int64_t offsets = plan.element_size | step;
    for (std::size_t i = level; i < plan.axes.size(); ++i) {
      const CopyAxis& axis = plan.axes[i];
      offsets |= axis.in_stride;
      program_.has_fill |= axis.before.fill != no_fill || axis.after.fill != no_fill;
    }
    program_.shuffle = offsets % shuffles.words.lane == 0 ? shuffles.words : shuffles.bytes;
  }

  void add_block(std::size_t level, std::int64_t source, int fill) {
    if (level < plan_.axes.size()) {
      add_range(level, 0, plan_.axes[level].out_size, source, fill);
      return;
    }
    for (std::int64_t at = 0; at < plan_.element_size; at += program_.shuffle.lane) {
      cells_.push_back({fill == no_fill ? source + at : at, fill});
    }
  }

  void add_range(std::size_t level, std::int64_t begin, std::int64_t end, std::int64_t source,
                 int fill) {
    const CopyAxis& axis = plan_.axes[level];
    const std::int64_t lanes = plan_.block_bytes(level + 1) / program_.shuffle.lane;
    for (const Run& run : Runs(axis, begin, end)) {
      if (run.kind == Run::Kind::repeat) {
        for (std::int64_t i = 0; i < run.count * lanes; ++i) {
          cells_.push_back(*(cells_.end() - run.source * lanes));
        }
        continue;
      }
      for (std::int64_t i = 0; i < run.count; ++i) {
        add_block(level + 1, source + (run.source + i * run.step) * axis.in_stride,
                  std::max(fill, run.fill));
      }
    }
  }

  void end_head() {
    program_.head_bytes = emit_steps();
    program_.head_steps = program_.steps.size();
  }

  Program finish(std::int64_t body_source, std::int64_t body_bytes) {
    program_.body_source = body_source;
    program_.body_bytes = body_bytes;
    program_.tail_bytes = emit_steps();
    program_.tables.resize(tables_.size() / sizeof(TableLine) + 1);
    std::copy(tables_.begin(), tables_.end(), reinterpret_cast<std::byte*>(program_.tables.data()));
    return std::move(program_);
  }

 private:
  // Each step takes as many cells as one load reaches. Returns the bytes covered.
  std::int64_t emit_steps() {
    const auto [lane, width] = program_.shuffle;
    const auto count = static_cast<std::int64_t>(cells_.size());
    for (std::int64_t first = 0, last = 0; first < count; first = last) {
      std::int64_t low = INT64_MAX;
      std::int64_t high = INT64_MIN;
      for (; last < count && (last - first) * lane < width; ++last) {
        if (cells_[last].fill != no_fill) continue;
        const std::int64_t offset = cells_[last].offset;
        if (std::max(high, offset) - std::min(low, offset) >= width) break;
        low = std::min(low, offset);
        high = std::max(high, offset);
      }
      emit_step({low <= high ? low : 0, first * lane}, {&cells_[first], cells_.data() + last});
    }
    cells_.clear();
    return count * lane;
  }

  void emit_step(Step step, std::span<const Cell> cells) {
    const std::int64_t lane = program_.shuffle.lane;
    const std::int64_t width = program_.shuffle.width;
    program_.steps.push_back(step);
    program_.loads.begin = std::min(program_.loads.begin, step.load);
    program_.loads.end = std::max(program_.loads.end, step.load + width);

    const std::size_t start = tables_.size();
    tables_.resize(start + (program_.has_fill ? 3 : 1) * width);
    std::byte* entry = &tables_[start];
    for (const Cell& cell : cells) {
      if (cell.fill == no_fill) {
        const std::int64_t distance = cell.offset - step.load;
        // The low byte of a little-endian lane.
        *entry = static_cast<std::byte>(lane == 1 ? distance : distance / lane);
        if (program_.has_fill) std::fill_n(entry + width, lane, std::byte{0xff});
      } else if (const Fill& fill = plan_.fills[cell.fill]) {
        for (std::int64_t i = 0; i < lane; ++i) {
          entry[2 * width + i] = fill->bytes()[(cell.offset + i) % fill->dtype().size];
        }
      }
      entry += lane;
    }
  }

  const CopyPlan& plan_;
  Program program_;
  std::vector<Cell> cells_;
  std::vector<std::byte> tables_;
};

}  // namespace

Program compile_blocks(const CopyPlan& plan, Shuffles shuffles, std::size_t level,
                       std::int64_t count, std::int64_t step) {
  Compiler compiler(plan, shuffles, level, step);
  for (std::int64_t i = 0; i < count; ++i) compiler.add_block(level, i * step, no_fill);
  compiler.end_head();
  return compiler.finish(0, 0);
}

Program compile_row(const CopyPlan& plan, Shuffles shuffles) {
  const std::size_t level = plan.axes.size() - 1;
  const CopyAxis& axis = plan.axes[level];
  Compiler compiler(plan, shuffles, level, 0);
  compiler.add_range(level, 0, axis.body_begin(), 0, no_fill);
  compiler.end_head();
  compiler.add_range(level, axis.body_end(), axis.out_size, 0, no_fill);
  return compiler.finish((axis.body_begin() - axis.shift) * plan.element_size,
                         (axis.body_end() - axis.body_begin()) * plan.element_size);
}

}  // namespace ndpad::cpu
