#include "cpu/copy/program.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

namespace ndpad::cpu {
namespace {

constexpr std::size_t widest_step = 64;

// One lane of output, which is as many bytes as every element has a multiple of:
// its offset in the input, or in a block made of `fill`.
struct Cell {
  std::int64_t offset;
  int fill;
};

// The offsets of the first and last lane that a pane must reach.
struct Pane {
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
  Compiler(const CopyPlan& plan, Shuffle shuffle, std::size_t level, std::int64_t bytes)
      : plan_(plan),
        shuffle_(shuffle),
        lane_(std::gcd(plan.element_size, 8)),
        is_masked_(std::ranges::any_of(plan.axes, &CopyAxis::picks_fill)) {
    if (bytes / lane_ > std::ssize(few_cells_)) {
      many_cells_.resize(bytes / lane_);
      cells_ = many_cells_;
    }
    for (const CopyAxis& axis : std::span(plan.axes).subspan(level)) {
      program_.has_fill |= axis.before.fill != no_fill || axis.after.fill != no_fill;
    }
  }

  void add_block(std::size_t level, std::int64_t source, int fill) {
    if (level < plan_.axes.size()) {
      add_range(level, 0, plan_.axes[level].out_size, source, fill);
      return;
    }
    add_bytes(source, plan_.element_size, fill);
  }

  void add_bytes(std::int64_t source, std::int64_t bytes, int fill) {
    for (std::int64_t at = 0; at < bytes; at += lane_) {
      add_cell({fill == no_fill ? source + at : (count_ - section_) * lane_, fill});
    }
  }

  void add_range(std::size_t level, std::int64_t begin, std::int64_t end, std::int64_t source,
                 int fill) {
    const CopyAxis& axis = plan_.axes[level];
    const std::int64_t lanes = plan_.block_bytes(level + 1) / lane_;
    for (const Run& run : Runs(axis, begin, end)) {
      if (run.kind == Run::Kind::repeat) {
        for (std::int64_t i = 0; i < run.count * lanes; ++i) {
          add_cell(cells_[count_ - run.source * lanes]);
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

  // The cells so far are the head, and later ones the tail.
  void add_body(std::int64_t source, std::int64_t bytes) {
    section_ = count_;
    program_.body_source = source;
    program_.body_bytes = bytes;
    reads(source, bytes);
  }

  Program finish(std::int64_t blocks) {
    const bool has_body = program_.body_bytes > 0;
    const std::span<const Cell> cells(cells_.data(), count_);
    const std::span<const Cell> head = has_body ? cells.first(section_) : cells;
    const std::span<const Cell> tail = cells.subspan(head.size());
    program_.blocks = blocks;
    program_.head_bytes = std::ssize(head) * lane_;
    program_.tail_bytes = std::ssize(tail) * lane_;
    program_.steps.reserve(2 * count_ * lane_ / shuffle_.width + 2);
    add_steps(head);
    program_.head_steps = program_.steps.size();
    if (has_body) add_steps(tail);

    const std::size_t table_bytes = (program_.has_fill ? 2UL : 1UL) * shuffle_.width;
    program_.tables = Tables(program_.steps.size() * table_bytes);
    const auto write_tables = [&](std::size_t i, std::size_t end, std::span<const Cell> section) {
      for (; i < end; ++i) {
        const std::size_t first = program_.steps[i].store / lane_;
        const std::size_t last = i + 1 < end ? program_.steps[i + 1].store / lane_ : section.size();
        write_table(program_.tables.data() + i * table_bytes, program_.steps[i],
                    section.subspan(first, last - first));
      }
    };
    write_tables(0, program_.head_steps, head);
    write_tables(program_.head_steps, program_.steps.size(), tail);
    return std::move(program_);
  }

 private:
  void add_cell(Cell cell) { cells_[count_++] = cell; }

  void reads(std::int64_t offset, std::int64_t bytes) {
    program_.loads.begin = std::min(program_.loads.begin, offset);
    program_.loads.end = std::max(program_.loads.end, offset + bytes);
  }

  // Each step takes as many cells as its two panes reach.
  void add_steps(std::span<const Cell> cells) {
    const std::int64_t reach = shuffle_.pane - lane_ + 1;
    const std::size_t per_vector = shuffle_.width / lane_;
    std::int64_t bytes = 0;
    do {
      std::array<Pane, 2> panes;
      const std::size_t most = std::min(cells.size(), per_vector);
      std::size_t count = 0;
      for (; count < most; ++count) {
        const auto [offset, fill] = cells[count];
        if (fill == no_fill && !panes[0].take(offset, reach) && !panes[1].take(offset, reach))
          break;
      }
      const std::int64_t first = panes[0].start_or(0);
      program_.steps.push_back({{first, panes[1].start_or(first)}, bytes});
      for (const std::int64_t load : program_.steps.back().loads) reads(load, shuffle_.pane);
      bytes += static_cast<std::int64_t>(count) * lane_;
      cells = cells.subspan(count);
    } while (!cells.empty());
  }

  // Little-endian words hold a cell's bytes, so that each takes one store.
  void write_table(std::byte* table, const Step& step, std::span<const Cell> cells) const {
    constexpr std::uint64_t ones = 0x0101010101010101;
    constexpr std::uint64_t counting = 0x0706050403020100;
    const auto [pane, width] = shuffle_;
    std::array<std::byte, widest_step + sizeof(ones)> indices{};
    std::array<std::byte, widest_step + sizeof(ones)> values{};
    std::int64_t at = 0;
    for (const Cell& cell : cells) {
      std::uint64_t word = ones * static_cast<std::uint8_t>(from_fill);
      if (cell.fill == no_fill) {
        std::int64_t index = cell.offset - step.loads[0];
        if (index < 0 || index + lane_ > pane) index = pane + cell.offset - step.loads[1];
        word = ones * index + counting;
      } else if (const Fill& fill = plan_.fills[cell.fill]) {
        const std::int64_t size = fill->dtype().size;
        for (std::int64_t i = 0, from = cell.offset % size; i < lane_; ++i) {
          values[at + i] = is_masked_ ? std::byte{0xff} : fill->bytes()[from];
          from = from + 1 == size ? 0 : from + 1;
        }
      }
      std::memcpy(&indices[at], &word, sizeof(word));
      at += lane_;
    }
    std::copy_n(indices.begin(), at, table);
    if (program_.has_fill) std::copy_n(values.begin(), at, table + width);
  }

  const CopyPlan& plan_;
  Shuffle shuffle_;
  std::int64_t lane_;
  bool is_masked_;
  Program program_;
  std::int64_t count_ = 0;    // Of the cells.
  std::int64_t section_ = 0;  // The first cell of the head or tail that is being added.
  std::array<Cell, usual_shuffled_bytes> few_cells_;
  std::vector<Cell> many_cells_;
  std::span<Cell> cells_ = few_cells_;
};

}  // namespace

Program compile_blocks(const CopyPlan& plan, Shuffle shuffle, std::size_t level, std::int64_t count,
                       std::int64_t step) {
  Compiler compiler(plan, shuffle, level, count * plan.block_bytes(level));
  for (std::int64_t i = 0; i < count; ++i) compiler.add_block(level, i * step, no_fill);
  return compiler.finish(count);
}

Program compile_spread(const CopyPlan& plan, Shuffle shuffle, std::size_t level,
                       std::int64_t count) {
  const std::int64_t blocks = count * (plan.axes[level].gap + 1);
  Compiler compiler(plan, shuffle, level, blocks * plan.block_bytes(level + 1));
  compiler.add_run(level, {Run::Kind::spread, 1, no_fill, blocks, 0}, 0, no_fill);
  return compiler.finish(blocks);
}

Program compile_row(const CopyPlan& plan, Shuffle shuffle) {
  const std::size_t level = plan.axes.size() - 1;
  const CopyAxis& axis = plan.axes[level];
  const std::int64_t size = plan.element_size;
  // The step of a thin border has room for some of the body, which the plain copy then leaves out.
  const auto cells_beside = [&](Border border, std::int64_t cells) -> std::int64_t {
    if (cells * size > shuffle.pane) return 0;
    const bool shares_panes = cells * size <= shuffle.pane / 2 && border.mode != Mode::wrap;
    const std::int64_t room = std::min<std::int64_t>(shuffle.width - cells * size,
                                                     (shares_panes ? 2L : 1L) * shuffle.pane);
    return std::min(room / size, (axis.body_end() - axis.body_begin() - 1) / 2);
  };
  const std::int64_t begin = axis.body_begin() + cells_beside(axis.before, axis.body_begin());
  const std::int64_t end =
      axis.body_end() - cells_beside(axis.after, axis.out_size - axis.body_end());
  Compiler compiler(plan, shuffle, level, (axis.out_size - (end - begin)) * size);
  compiler.add_range(level, 0, begin, 0, no_fill);
  compiler.add_body((begin - axis.shift) * size, (end - begin) * size);
  compiler.add_range(level, end, axis.out_size, 0, no_fill);
  return compiler.finish(1);
}

Program compile_element(const CopyPlan& plan, Shuffle shuffle) {
  const std::int64_t end = plan.element_size - shuffle.width;
  Compiler compiler(plan, shuffle, plan.axes.size(), 2L * shuffle.width);
  compiler.add_bytes(0, shuffle.width, no_fill);
  compiler.add_body(shuffle.width, end - shuffle.width);
  compiler.add_bytes(end, shuffle.width, no_fill);
  return compiler.finish(1);
}

}  // namespace ndpad::cpu
