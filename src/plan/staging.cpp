#include "plan/staging.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "plan/axis_map.hpp"
#include "plan/chunked_axis.hpp"
#include "plan/negation.hpp"
#include "plan/ramp_lines.hpp"
#include "plan/uncropped.hpp"
#include "rules/corners.hpp"
#include "rules/fail.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

using std::int64_t;

// Steps take memory too. A plan that would have more than this gets larger stages.
constexpr std::size_t most_steps = 4096;
constexpr int64_t largest_stage = int64_t{1} << 50;
constexpr int64_t stage_alignment = 256;

AxisSpec only(const Side& side, bool is_before) {
  AxisSpec sides;
  (is_before ? sides.before : sides.after) = side;
  return sides;
}

// The cells of a region, in memory.
struct Cells {
  Place place;
  Layout layout;

  [[nodiscard]] Cells part(std::size_t axis, int64_t first, int64_t count) const {
    Cells cells{place + first * layout.strides[axis], layout};
    cells.layout.shape[axis] = count;
    return cells;
  }
};

// Writes any region. It is taken apart from the last axis to the first, until a part either holds
// all that its borders read, or is small enough to be staged together with that.
class Stager : Uncropped {
 public:
  Stager(const Layout& input, const Spec& spec, const Layout& output, Device device,
         int64_t stage_bytes)
      : Uncropped(input, spec),
        output_(output),
        device_(device),
        stage_bytes_(stage_bytes),
        flags_(2 * spec.axes.size()) {
    plan_.dtype = input.dtype;
  }

  // Nothing if it takes too many steps.
  std::optional<PadPlan> plan() && {
    Region shown;
    Region uncropped;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      const auto& [before, after] = spec_.axes[axis];
      shown.push_back({-before.width, size(axis) + after.width});
      uncropped.push_back(
          {std::min<int64_t>(shown[axis].begin, 0), std::max(shown[axis].end, size(axis))});
    }
    const Cells output{{Place::Buffer::output}, output_};
    const bool has_ramp = any_side(spec_, is_ramp);
    if (!has_ramp && is_complete(shown)) return plan_in_place(input_, spec_, output_, device_);
    if (has_ramp && fits(uncropped)) {
      write_part_of(uncropped, shown, output);
    } else {
      if (has_ramp) find_flat_lines();
      write(shown, output);
    }
    if (is_too_long()) return std::nullopt;
    return std::move(plan_);
  }

 private:
  static bool is_ramp(const Side& side) { return side.width > 0 && side.mode == Mode::linear_ramp; }

  [[nodiscard]] bool is_too_long() const { return plan_.steps.size() > most_steps; }

  [[nodiscard]] bool fits(const Region& region) const {
    auto bytes = static_cast<double>(input_.dtype.size);
    for (const Range& range : region) bytes *= static_cast<double>(range.size());
    return bytes <= static_cast<double>(stage_bytes_);
  }

  // Calls use(memory for the region), which is free again afterwards.
  template <class Use>
  void with_stage(const Region& region, Use use) {
    Dims shape;
    for (const Range& range : region) shape.push_back(range.size());
    const int64_t offset = used_;
    const int64_t bytes = dense_bytes(shape, input_.dtype.size);
    plan_.staging_bytes = std::max(plan_.staging_bytes, offset + bytes);
    used_ += (bytes + stage_alignment - 1) / stage_alignment * stage_alignment;
    use(Cells{{Place::Buffer::scratch, offset}, result_layout(output_, shape, Order::keep)});
    used_ = offset;
  }

  // Calls use(the region's cells), which are the input's own if they can be.
  template <class Use>
  void read(const Region& region, Use use) {
    if (is_in_body(region)) {
      Cells cells{{Place::Buffer::input}, input_};
      for (std::size_t axis = 0; axis < rank(); ++axis) {
        cells = cells.part(axis, region[axis].begin, region[axis].size());
      }
      return use(cells);
    }
    const Region thin = thinned(region);
    with_stage(thin, [&](Cells cells) {
      write(thin, cells);
      for (std::size_t axis = 0; axis < rank(); ++axis) {
        if (thin[axis].size() < region[axis].size()) cells.layout.strides[axis] = 0;
        cells.layout.shape[axis] = region[axis].size();
      }
      use(cells);
    });
  }

  [[nodiscard]] bool can_read(const Region& region) const {
    return is_in_body(region) || fits(thinned(region));
  }

  // A spec that pads only this axis.
  [[nodiscard]] Spec along(std::size_t axis, const AxisSpec& sides) const {
    Spec spec(std::vector<Widths>(rank()), Mode::wrap);
    spec.axes[axis] = sides;
    spec.ramp_precision = spec_.ramp_precision;
    return spec;
  }

  void copy(const Cells& source, const Spec& spec, const Cells& target) {
    add_pad(plan_in_place(source.layout, spec, target.layout, device_), source.place, target.place);
  }

  // A region may show only a part of a ramp's width and of its lines.
  void add_pad(PadPlan pad, Place source, Place target) {
    for (BorderPass& pass : pad.passes) {
      for (ComputedBorder& border : pass.borders) {
        border.side.width = side(pass.axis, border.is_before).width;
        border.flat_flag = flags_[flag_offset(pass.axis, border.is_before)];
      }
    }
    plan_.steps.push_back({std::move(pad), source, target});
  }

  // The pass that extends `cells` cells along an axis to all of the layout.
  [[nodiscard]] BorderPass pass_along(std::size_t axis, int64_t cells, const AxisSpec& sides,
                                      const Layout& layout) const {
    Dims shape = layout.shape;
    shape[axis] = cells;
    return plan_passes(shape, along(axis, sides), layout).front();
  }

  void add_pass(BorderPass pass, const Cells& target) {
    PadPlan pad;
    pad.dtype = input_.dtype;
    pad.passes.push_back(std::move(pass));
    add_pad(std::move(pad), target.place, target.place);
  }

  // For a region that is complete, or lies in a constant border that owns its corners.
  void write_in_place(const Region& region, const Cells& target) {
    Cells source{{Place::Buffer::input}, input_};
    Spec spec = spec_;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      const auto [begin, end] = region[axis];
      if (has_fills(axis)) {
        source = source.part(axis, begin, end - begin);
        spec.fill->values.assign(spec_.fill->values.begin() + begin,
                                 spec_.fill->values.begin() + end);
        if (spec.negate && spec.negate->axis == axis) {
          spec.negate->channels = channels_within(*spec.negate, size(axis), begin, end);
        }
      } else {
        spec.axes[axis] = sides_of(axis, region[axis]);
      }
    }
    copy(source, spec, target);
  }

  void write_part_of(const Region& whole, const Region& region, const Cells& target) {
    with_stage(whole, [&](Cells stage) {
      write(whole, stage);
      for (std::size_t axis = 0; axis < rank(); ++axis) {
        stage = stage.part(axis, region[axis].begin - whole[axis].begin, region[axis].size());
      }
      copy(stage, along(0, {}), target);
    });
  }

  void write(const Region& region, const Cells& target) {
    if (is_too_long()) return;
    if (is_complete(region)) return write_in_place(region, target);
    Region whole = region;
    for (std::size_t axis = 0; axis < rank(); ++axis) whole[axis] = completed(axis, region[axis]);
    if (fits(whole)) return write_part_of(whole, region, target);
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      const Range range = region[axis];
      const int64_t first = period(axis, range);
      const int64_t rest = range.size() - first;
      if (rest == 0) continue;
      write_range(region, target, axis, {range.begin, range.begin + first});
      return copy(target.part(axis, 0, first), along(axis, {{-first}, {rest, Mode::wrap}}),
                  target.part(axis, first, rest));
    }
    write_by_last_axis(region, target);
  }

  void write_range(const Region& region, const Cells& target, std::size_t axis, Range range) {
    if (range.size() <= 0) return;
    write(with(region, axis, range),
          target.part(axis, range.begin - region[axis].begin, range.size()));
  }

  // Splits the region along the last axis whose borders own their corners.
  void write_by_last_axis(const Region& region, const Cells& target) {
    std::size_t axis = rank() - 1;
    while (!any_side(sides_of(axis, region[axis]), owns_corners)) --axis;
    const Range range = region[axis];
    const AxisSpec sides = sides_of(axis, range);
    const Range inner{owns_corners(sides.before) ? std::min<int64_t>(0, range.end) : range.begin,
                      owns_corners(sides.after) ? std::max(size(axis), range.begin) : range.end};
    const bool has_reads = is_complete(axis, range);
    // Writing the shown cells apart from those that are read would double the work at each axis.
    const Region longer = with(region, axis, completed(axis, range));
    if (!has_reads && inner.size() > 0 && fits(longer))
      return write_part_of(longer, region, target);

    write_range(region, target, axis, inner);
    for (const auto& [border, is_before] : {std::pair{Range{range.begin, inner.begin}, true},
                                            std::pair{Range{inner.end, range.end}, false}}) {
      if (border.size() == 0) continue;
      if (side(axis, is_before).mode == Mode::constant) {
        write_in_place(with(region, axis, border),
                       target.part(axis, border.begin - range.begin, border.size()));
      } else if (!has_reads && inner.size() > 0) {
        write_range(region, target, axis, border);
      } else if (!has_reads) {
        write_border(region, target, axis);
      }
    }
    if (has_reads && any_side(sides, computes_border)) {
      add_pass(pass_along(axis, size(axis), sides, target.layout), target);
    }
  }

  // For a region that lies in a computed border of the axis. In a statistic's border it is one cell
  // thick, since write() repeats that cell.
  void write_border(const Region& region, const Cells& target, std::size_t axis) {
    const Range range = region[axis];
    const bool is_before = range.begin < 0;
    const Side& border = side(axis, is_before);
    const int64_t cells = cells_read(axis, border);
    const Range basis = is_before ? Range{0, cells} : Range{size(axis) - cells, size(axis)};
    const auto fits_with = [&](int64_t more) {
      return fits(with(region, axis, {0, range.size() + more}));
    };
    // An image reads as many cells as it has, and the two ends. A shorter axis is read whole.
    const int64_t fewest = std::min(cells, 2 * std::min(range.size(), cells / 2) + 2);
    const auto cut = find_cut(region);
    if (cut &&
        !(is_statistic(border.mode) ? can_read(with(region, axis, basis)) : fits_with(fewest))) {
      const auto [other, position] = *cut;
      write_range(region, target, other, {region[other].begin, position});
      write_range(region, target, other, {position, region[other].end});
    } else if (is_statistic(border.mode)) {
      read(with(region, axis, basis),
           [&](const Cells& source) { add_statistic(source, axis, border, target); });
    } else if (cells == fewest || fits_with(cells)) {
      extend(region, target, axis, {{0, basis.begin, basis.end}}, range.begin - basis.begin);
    } else {
      write_images(region, target, axis);
    }
  }

  void write_images(const Region& region, const Cells& target, std::size_t axis) {
    const Range range = region[axis];
    int64_t done = 0;
    for (const auto& images :
         ChunkedAxis(std::array{size(axis)}).cut(sides_of(axis, range), 0, range.size())) {
      for (const ChunkPad& image : images) {
        extend(with(region, axis, {range.begin + done, range.begin + done + image.count}),
               target.part(axis, done, image.count), axis, image.reads, -image.widths.before,
               image.missing);
        done += image.count;
      }
    }
  }

  // Joins the reads into a short axis, whose border has the region's values from `position` on.
  void extend(const Region& region, const Cells& target, std::size_t axis,
              const std::vector<ChunkRead>& reads, int64_t position, int64_t missing = 0) {
    // Every other image of `antisymmetric` is the input itself.
    if (position == 0) return write(with(region, axis, {reads[0].begin, reads[0].end}), target);
    const int64_t count = region[axis].size();
    int64_t cells = 0;
    for (const ChunkRead& each : reads) cells += each.end - each.begin;
    with_stage(with(region, axis, {0, cells + count}), [&](const Cells& stage) {
      const bool is_before = position < 0;
      int64_t next = is_before ? count : 0;
      for (const auto& [chunk, begin, end] : reads) {
        write(with(region, axis, {begin, end}), stage.part(axis, next, end - begin));
        next += end - begin;
      }
      Side border = side(axis, region[axis].begin < 0);
      border.width = count;
      BorderPass pass = pass_along(axis, cells, only(border, is_before), stage.layout);
      pass.borders[0].hidden = is_before ? -position - count : position - cells;
      pass.borders[0].missing = missing;
      add_pass(std::move(pass), stage);
      copy(stage.part(axis, is_before ? 0 : cells, count), along(0, {}), target);
    });
  }

  void add_statistic(const Cells& source, std::size_t axis, const Side& border,
                     const Cells& target) {
    const Layout& from = source.layout;
    LineStatistic statistic;
    auto& [lines, strides] = statistic;
    lines.along = {from.shape[axis], from.strides[axis]};
    lines.borders.push_back({border, true, 1, 0});
    for (const int64_t other : axes_in_memory_order(from)) {
      const int64_t count = target.layout.shape[other];
      if (count == 1) continue;
      const LineAxis inner{count, from.strides[other]};
      if (!strides.empty() && lines.across.back().stride == inner.stride * count &&
          strides.back() == target.layout.strides[other] * count) {
        lines.across.back() = {lines.across.back().size * count, inner.stride};
        strides.pop_back();
      } else {
        lines.across.push_back(inner);
      }
      strides.push_back(target.layout.strides[other]);
    }
    if (strides.empty()) {
      lines.across.push_back({1, 0});
      strides.push_back(0);
    }
    plan_.steps.push_back({std::move(statistic), source.place, target.place});
  }

  static int64_t flag_offset(std::size_t axis, bool is_before) {
    return static_cast<int64_t>(2 * axis) + (is_before ? 0 : 1);
  }

  // First to last, because the lines of a ramp include those that earlier ramps add.
  void find_flat_lines() {
    static_assert(2 * max_rank <= stage_alignment);
    plan_.staging_bytes = used_ = stage_alignment;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      for (const bool is_before : {true, false}) {
        if (!is_ramp(side(axis, is_before))) continue;
        const auto widths = ramp_lines(input_, spec_, axis, side(axis, is_before));
        if (!widths) continue;
        Region edge;
        for (std::size_t i = 0; i < rank(); ++i) {
          edge.push_back({-(*widths)[i].before, size(i) + (*widths)[i].after});
        }
        edge[axis] = is_before ? Range{0, 1} : Range{size(axis) - 1, size(axis)};
        if (std::ranges::count(edge, 0, &Range::size) == 0) search(edge, axis, is_before);
      }
    }
  }

  void search(const Region& edge, std::size_t axis, bool is_before) {
    if (is_too_long()) return;
    const Region thin = thinned(edge);
    if (const auto cut = find_cut(thin); cut && !can_read(thin)) {
      const auto [other, position] = *cut;
      search(with(thin, other, {thin[other].begin, position}), axis, is_before);
      search(with(thin, other, {position, thin[other].end}), axis, is_before);
      return;
    }
    read(thin, [&](const Cells& cells) {
      const int64_t offset = flag_offset(axis, is_before);
      const bool is_first = !std::exchange(flags_[offset], offset).has_value();
      FlatSearch step{pass_along(axis, 1, only(side(axis, is_before), false), cells.layout),
                      is_first};
      plan_.steps.push_back({std::move(step), cells.place, {Place::Buffer::scratch, offset}});
    });
  }

  const Layout& output_;
  Device device_;
  int64_t stage_bytes_;
  std::vector<std::optional<int64_t>> flags_;  // For each side, once its lines are searched.
  int64_t used_ = 0;                           // Of the temporary memory.
  PadPlan plan_;
};

}  // namespace

PadPlan plan_cropped(const Layout& input, const Spec& spec, const Layout& output, Device device,
                     int64_t stage_bytes) {
  for (; stage_bytes <= largest_stage; stage_bytes *= 4) {
    if (auto plan = Stager(input, spec, output, device, stage_bytes).plan())
      return std::move(*plan);
  }
  fail(Fault::value, "the borders of a result of shape ", output.shape, " read too many cells ",
       "that its negative widths crop; pad one axis at a time");
}

}  // namespace ndpad
