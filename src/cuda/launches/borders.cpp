// The launches of a BorderPass, and of the steps that only read its lines.
#include <algorithm>
#include <limits>
#include <optional>

#include "cuda/launches/lines.hpp"
#include "rules/modes.hpp"

namespace ndpad::cuda {
namespace {

class BorderPlanner {
 public:
  BorderPlanner(Program& program, const BorderPass& pass, DType dtype, Place array,
                std::int64_t unused)
      : program_(program),
        pass_(pass),
        dtype_(dtype),
        lines_(make_lines(pass.across, pass.along.stride)),
        first_(array + pass.offset),
        unused_(unused) {}

  void add_ramp(const ComputedBorder& border, Place staging) {
    std::int64_t unused = unused_;
    const Place flag = border.flat_flag ? staging + *border.flat_flag : program_.reserve(unused, 1);
    if (!border.flat_flag) add_search(border, flag, true);
    add_stage(RampParameters::Stage::write, border, lines_, flag);
  }

  void add_search(const ComputedBorder& border, Place flag, bool clears) {
    if (clears) add_stage(RampParameters::Stage::clear, border, make_lines({}, 0), flag);
    add_stage(RampParameters::Stage::find_flat, border, lines_, flag);
  }

  void add_odd_reflection(const ComputedBorder& border) {
    const std::int64_t position =
        border.is_before ? -border.count - border.hidden : pass_.along.size + border.hidden;
    const Side& side = border.side;
    OddParameters job{side.mode, pass_.along.size,
                      position,  border.missing,
                      {},        cell_threads(lines_, border.count),
                      lines_};
    if (is_wall(side.mode)) std::copy_n(side.value.bytes(), dtype_.size, job.wall.begin());
    program_.launches.emplace_back(odd_entry(dtype_), cell_blocks(lines_, border.count), job,
                                   Places{first_, start(border)});
  }

  void add_statistic(const ComputedBorder& border) {
    const Mode mode = border.side.mode;
    const std::int64_t cells = std::min(border.side.stat_length, pass_.along.size);
    std::int64_t unused = unused_;
    const Place values = program_.reserve(unused, lines_.count * dtype_.size);
    const bool whole = cells == pass_.along.size;
    if (cells > 0 && (!whole || of_whole_lines_ != mode)) reduce(border, cells, values, unused);
    if (whole) of_whole_lines_ = mode;
    fill_with_values(border, values, cells > 0);
  }

  // `target` has a cell for each line.
  void add_statistic(const Layout& layout, Place target) {
    std::int64_t unused = unused_;
    const Place values = program_.reserve(unused, lines_.count * dtype_.size);
    reduce(pass_.borders.front(), pass_.along.size, values, unused);
    const Spec plain(std::vector<Widths>(layout.shape.size()), Mode::edge);
    add_copy(program_, plan_copy(Layout::contiguous(dtype_, layout.shape), plain, layout), values,
             target);
  }

 private:
  void add_stage(RampParameters::Stage stage, const ComputedBorder& border, const Lines& lines,
                 Place flag) {
    const Scalar& end = border.side.value;
    const bool writes = stage == RampParameters::Stage::write;
    const std::int64_t cells = writes ? border.count : 1;
    RampParameters job;
    job.stage = stage;
    job.width = border.side.width;
    job.first_distance = border.beyond() + (border.is_before ? 0 : border.count - 1);
    job.direction = border.is_before ? 1 : -1;
    std::copy_n(end.bytes(), end.dtype().size, job.end.begin());
    job.lines = lines;
    job.threads = cell_threads(lines, cells);
    const Place edge = cell(border.is_before ? 0 : pass_.along.size - 1);
    program_.launches.emplace_back(ramp_entry(dtype_, end.dtype()), cell_blocks(lines, cells), job,
                                   Places{edge, writes ? start(border) : flag, flag});
  }

  // Leaves the statistic of each line in `values`.
  void reduce(const ComputedBorder& border, std::int64_t cells, Place values, std::int64_t unused) {
    const Mode mode = border.side.mode;
    const Basis basis{lines_, cells, cell(border.is_before ? 0 : pass_.along.size - cells)};
    if (mode == Mode::median) {
      add_selection(program_, select_entry(dtype_), cells / 2, 8 * dtype_.size / digit_bits, basis,
                    values, unused);
    }
    add_reduction(program_, reduce_entry(dtype_, mode), mode, basis, values, unused);
  }

  [[nodiscard]] Place cell(std::int64_t index) const { return first_ + index * pass_.along.stride; }

  [[nodiscard]] Place start(const ComputedBorder& border) const {
    return cell(border.is_before ? -border.count : pass_.along.size);
  }

  // Writing a border is itself a pad: of each line's value in mode `edge`, or of nothing with NaN.
  void fill_with_values(const ComputedBorder& border, Place values, bool has_values) {
    Layout target{dtype_, {}, {}};
    for (const LineAxis& axis : pass_.across) {
      target.shape.push_back(axis.size);
      target.strides.push_back(axis.stride);
    }
    Dims shape = target.shape;
    shape.push_back(has_values ? 1 : 0);
    target.shape.push_back(border.count);
    target.strides.push_back(pass_.along.stride);
    Spec spec(std::vector<Widths>(shape.size()), Mode::edge);
    spec.axes.back().after =
        has_values ? Side{border.count - 1, Mode::edge}
                   : Side{border.count, Mode::constant, std::numeric_limits<float>::quiet_NaN()};
    add_copy(program_, plan_copy(Layout::contiguous(dtype_, shape), spec, target), values,
             start(border));
  }

  Program& program_;
  const BorderPass& pass_;
  DType dtype_;
  Lines lines_;
  Place first_;
  std::int64_t unused_;
  std::optional<Mode> of_whole_lines_;  // The values that the other side left in scratch.
};

}  // namespace

void add_borders(Program& program, const BorderPass& pass, DType dtype, Place array, Place staging,
                 std::int64_t unused) {
  BorderPlanner planner(program, pass, dtype, array, unused);
  for (const ComputedBorder& border : pass.borders) {
    switch (family_of(border.side.mode)) {
      case Family::ramp:
        planner.add_ramp(border, staging);
        break;
      case Family::signed_mirror:
      case Family::wall:
        planner.add_odd_reflection(border);
        break;
      case Family::statistic:
        planner.add_statistic(border);
        break;
      case Family::constant:
      case Family::empty:
      case Family::index_map:
      case Family::pole:
        break;  // The copy has written these.
    }
  }
}

void add_statistic(Program& program, const LineStatistic& statistic, DType dtype, Places at,
                   std::int64_t unused) {
  Layout target{dtype, {}, Dims(statistic.strides)};
  for (const LineAxis& axis : statistic.lines.across) target.shape.push_back(axis.size);
  BorderPlanner(program, statistic.lines, dtype, at.source, unused)
      .add_statistic(target, at.target);
}

void add_search(Program& program, const FlatSearch& search, DType dtype, Places at) {
  BorderPlanner(program, search.lines, dtype, at.source, 0)
      .add_search(search.lines.borders.front(), at.target, search.clears);
}

}  // namespace ndpad::cuda
