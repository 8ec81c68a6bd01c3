#include "plan/halo_plan.hpp"

#include "plan/negation.hpp"
#include "plan/poles.hpp"
#include "rules/corners.hpp"
#include "rules/modes.hpp"

namespace ndpad {
namespace {

constexpr std::size_t most_swept_channels = 256;

bool copies_border(const Side& side) {
  return side.width > 0 && (side.mode == Mode::constant || is_index_map(side.mode));
}

// An axis extends the body, and the borders of the axes before it. Where those are yet to be
// computed, their passes cover the corners again.
class HaloPlanner {
 public:
  HaloPlanner(const Layout& array, const Spec& spec, Device device)
      : array_(array), spec_(spec), device_(device), body_(input_shape(array.shape, spec)) {}

  HaloPlan plan() && {
    if (device_ == Device::cuda) last_pad();
    if (extent_of(array_).end == 0) return std::move(steps_);
    for (std::size_t axis = 0; axis < body_.size(); ++axis) {
      add_copies(axis);
      if (axis == pole_axis(spec_)) add_poles(axis);
    }
    if (spec_.negate && pole_axis(spec_)) negate_kept_corners(*pole_axis(spec_));
    if (spec_.negate || any_side(spec_, computes_border)) add_passes();
    return std::move(steps_);
  }

 private:
  // What is written by the time `axis` is padded: all of each earlier axis, and the body of the
  // others. The box has no widths yet.
  [[nodiscard]] Box padded_before(std::size_t axis) const {
    Box box(array_, spec_, array_);
    box.reads_output = true;
    std::ranges::fill(box.spec.axes, AxisSpec{});
    for (; axis < body_.size(); ++axis) narrow_to_body(box, axis);
    return box;
  }

  void narrow_to_body(Box& box, std::size_t axis) const {
    box.input.shape[axis] = box.output.shape[axis] = body_[axis];
    box.input_offset += spec_.axes[axis].before.width * array_.strides[axis];
    box.output_offset += spec_.axes[axis].before.width * array_.strides[axis];
  }

  // Widens the box by these sides, along an axis on which it spans just the body.
  [[nodiscard]] Box padded(Box box, std::size_t axis, const AxisSpec& sides) const {
    box.spec.axes[axis] = sides;
    box.output.shape[axis] += sides.before.width + sides.after.width;
    box.output_offset -= sides.before.width * array_.strides[axis];
    return box;
  }

  PadPlan& last_pad() {
    if (steps_.empty() || !std::holds_alternative<PadPlan>(steps_.back())) {
      std::get<PadPlan>(steps_.emplace_back(PadPlan{})).dtype = array_.dtype;
    }
    return std::get<PadPlan>(steps_.back());
  }

  bool add_sweep(const BorderPass& pass) {
    if (device_ != Device::cpu) return false;
    std::optional<Sweep> sweep = plan_sweep(pass, array_.dtype);
    if (sweep) steps_.emplace_back(std::move(*sweep));
    return sweep.has_value();
  }

  // The borders of one axis that copy, on all the lines of the box.
  [[nodiscard]] BorderPass copying_pass(const Box& box, std::size_t axis) const {
    BorderPass pass{box.input_offset, {body_[axis], array_.strides[axis]}, {}, {}};
    for (std::size_t other = 0; other < body_.size(); ++other) {
      const std::int64_t size = box.input.shape[other];
      if (other != axis && size > 1) pass.across.push_back({size, array_.strides[other]});
    }
    merge_lines(pass.across);
    const auto& [before, after] = spec_.axes[axis];
    if (copies_border(before)) pass.borders.push_back({before, true, before.width, 0});
    if (copies_border(after)) pass.borders.push_back({after, false, after.width, 0});
    return pass;
  }

  // Returns false if sweeps do not suit. With a fill for each channel, each channel has its own.
  bool add_copying_sweeps(const Box& box, std::size_t axis) {
    const BorderPass whole = copying_pass(box, axis);
    const auto is_filled = [](const Side& side) { return side.mode == Mode::constant; };
    if (!spec_.fill || !any_side(spec_.axes[axis], is_filled)) return add_sweep(whole);
    const auto& [channel_axis, values] = *spec_.fill;
    if (values.size() > most_swept_channels || !plan_sweep(whole, array_.dtype)) return false;
    for (std::int64_t channel = 0; channel < std::ssize(values); ++channel) {
      const Run one{Run::Kind::copy, 1, no_fill, 1, channel};
      BorderPass pass = copying_pass(box.run(channel_axis, channel, one), axis);
      for (ComputedBorder& border : pass.borders) border.side.value = values[channel];
      if (!add_sweep(pass)) return false;
    }
    return true;
  }

  void add_copies(std::size_t axis) {
    const Box box = padded_before(axis);
    for (std::size_t other = 0; other < body_.size(); ++other) {
      if (other != axis && box.input.shape[other] == 0) return;
    }
    if (!any_side(spec_.axes[axis], copies_border) || add_copying_sweeps(box, axis)) return;
    const auto& [before, after] = spec_.axes[axis];
    // A pad whose other width crops all of the input leaves one border.
    const Side crop{-body_[axis]};
    if (copies_border(before)) padded(box, axis, {before, crop}).add_to(last_pad().copies, device_);
    if (copies_border(after)) padded(box, axis, {crop, after}).add_to(last_pad().copies, device_);
  }

  void add_poles(std::size_t lat) {
    const auto only = [](const AxisSpec& axis, auto predicate) {
      return AxisSpec{predicate(axis.before.mode) ? axis.before : Side{},
                      predicate(axis.after.mode) ? axis.after : Side{}};
    };
    const AxisSpec poles = only(spec_.axes[lat], is_pole);
    const std::size_t lon = *spec_.lon_axis;
    Box box = padded_before(lat);
    if (lon < lat) {
      add_constant_corners(box, lat, poles);
      narrow_to_body(box, lon);
      box = padded(box, lon, only(spec_.axes[lon], is_index_map));
    }
    add_pole_borders(last_pad().copies, padded(box, lat, poles), device_);
  }

  // A constant border of the longitudes is the same along them, so across the globe it repeats
  // the edge. So do the constants that later axes put in a computed one, which its pass leaves
  // alone.
  void add_constant_corners(const Box& whole, std::size_t lat, const AxisSpec& poles) {
    const std::size_t lon = *spec_.lon_axis;
    const auto add = [&](const Side& side, std::int64_t first) {
      if (side.mode != Mode::constant && !computes_border(side)) return;
      const Box box = whole.run(lon, first, {Run::Kind::copy, 1, no_fill, side.width, first});
      const Side crop{-body_[lat]};
      padded(box, lat, {{poles.before.width, Mode::edge}, crop}).add_to(last_pad().copies, device_);
      padded(box, lat, {crop, {poles.after.width, Mode::edge}}).add_to(last_pad().copies, device_);
    };
    const auto& [before, after] = spec_.axes[lon];
    add(before, 0);
    add(after, before.width + body_[lon]);
  }

  // A pole extends the `empty` borders of earlier axes, which the passes of a pad leave out.
  void negate_kept_corners(std::size_t lat) {
    for (std::size_t axis = 0; axis < lat; ++axis) {
      const auto add = [&](const Side& side, std::int64_t first) {
        if (side.mode != Mode::empty || side.width == 0) return;
        Spec later = spec_;
        std::fill_n(later.axes.begin(), axis + 1, AxisSpec{});
        Layout kept = array_;
        kept.shape[axis] = side.width;
        for (BorderPass& pass : negate_beyond_poles(input_shape(kept.shape, later), later, kept)) {
          pass.offset += first * array_.strides[axis];
          last_pad().passes.push_back(std::move(pass));
        }
      };
      const auto& [before, after] = spec_.axes[axis];
      add(before, 0);
      add(after, before.width + body_[axis]);
    }
  }

  // Takes the passes of a pad into this array, so that the two round alike to the last bit.
  void add_passes() {
    for (BorderPass& pass : plan_pad(padded_before(0).input, spec_, array_, device_).passes) {
      // A sweep may make a move twice.
      if (negates_in_place(pass) || !add_sweep(pass)) last_pad().passes.push_back(std::move(pass));
    }
  }

  const Layout& array_;
  const Spec& spec_;
  Device device_;
  Dims body_;
  HaloPlan steps_;
};

}  // namespace

HaloPlan plan_halo(const Layout& array, const Spec& spec, Device device) {
  return HaloPlanner(array, spec, device).plan();
}

}  // namespace ndpad
