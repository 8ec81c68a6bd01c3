#include "plan/pad_plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/boxes.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

// The last bit of a ramp depends on all its lines (see Ramp::any_flat), cropped or not.
bool has_ramp_off(const Spec& spec, std::size_t axis) {
  const auto is_ramp = [](const Side& side) {
    return side.width > 0 && side.mode == Mode::linear_ramp;
  };
  for (std::size_t other = 0; other < spec.axes.size(); ++other) {
    if (other != axis && any_side(spec.axes[other], is_ramp)) return true;
  }
  return false;
}

// Moves a negative width from `cropped` to `later`. With `keep_whole_border` unset, the cells
// that it would take from the opposite border are left out from the start.
void postpone_crop(Side& cropped, Side& opposite, Side& later, std::int64_t size,
                   bool keep_whole_border) {
  if (cropped.width >= 0) return;
  later.width = keep_whole_border ? cropped.width : std::max(cropped.width, -size);
  opposite.width += cropped.width - later.width;
  cropped.width = 0;
}

// The second applies to the result of the first.
struct Stages {
  Spec first;
  Spec rest;

  explicit Stages(const Spec& spec) : first(spec), rest(spec) {
    std::ranges::fill(rest.axes, AxisSpec{});
  }

  void postpone_crops(std::size_t axis, std::int64_t size, bool keep_whole_borders) {
    auto& [before, after] = first.axes[axis];
    postpone_crop(before, after, rest.axes[axis].before, size, keep_whole_borders);
    postpone_crop(after, before, rest.axes[axis].after, size, keep_whole_borders);
  }
};

// Pads everything, and then crops.
Stages crop_at_the_end(const Dims& shape, const Spec& spec) {
  Stages stages(spec);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const bool whole = has_ramp_off(spec, i);
    if (whole || any_side(spec.axes[i], computes_border)) stages.postpone_crops(i, shape[i], whole);
  }
  return stages;
}

// Pads up to the first axis whose pass needs cropped cells, and leaves the later ones for after
// that crop. Axes that only copy commute with all others, so they go where they cost least.
Stages crop_early(const Dims& shape, const Spec& spec) {
  const auto takes_turns = [](const Side& side) {
    return side.width > 0 && !is_index_map(side.mode);
  };
  Stages stages(spec);
  bool cropped = false;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const AxisSpec& axis = spec.axes[i];
    if (any_side(axis, takes_turns) ? cropped : axis.before.width + axis.after.width > 0) {
      std::swap(stages.first.axes[i], stages.rest.axes[i]);
    } else if (any_side(axis, computes_border) && any_side(axis, crops)) {
      stages.postpone_crops(i, shape[i], false);
      cropped = true;
    }
  }
  return cropped ? stages : Stages(spec);
}

// Approximate, because the exact number can overflow.
double count_cells(const Dims& shape, const Spec& spec) {
  double cells = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    cells *= static_cast<double>(shape[i] + spec.axes[i].before.width + spec.axes[i].after.width);
  }
  return cells;
}

// Cropping at the end gives ramps their last bit as defined, but can take far too much memory.
Stages split_stages(const Dims& shape, const Spec& spec) {
  Stages stages = crop_at_the_end(shape, spec);
  // A pole reads longitudes that an early crop would have removed.
  if (any_side(spec, crosses_pole)) return stages;
  const double given = static_cast<double>(dense_bytes(shape, 1)) + count_cells(shape, spec);
  return count_cells(shape, stages.first) <= 4 * given + 1e6 ? stages : crop_early(shape, spec);
}

// A pass covers the borders of earlier axes. Of later axes it covers only borders that are
// copies, since the others own their corners. Returns false if that leaves no lines.
bool find_lines(BorderPass& pass, std::size_t axis, const Dims& shape, const Spec& spec,
                const Layout& output) {
  const auto copies_cells = [](const Side& side) {
    return is_index_map(side.mode) || is_pole(side.mode);
  };
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (i == axis) continue;
    const auto& [before, after] = spec.axes[i];
    const AxisMap map{shape[i], output.shape[i], before.width};
    const std::int64_t begin = i < axis || copies_cells(before) ? 0 : map.body_begin();
    const std::int64_t end = i < axis || copies_cells(after) ? map.out_size : map.body_end();
    if (begin == end) return false;
    pass.offset += begin * output.strides[i];
    if (end - begin > 1) pass.across.push_back({end - begin, output.strides[i]});
  }
  merge_lines(pass.across);
  return true;
}

std::vector<BorderPass> plan_passes(const Dims& shape, const Spec& spec, const Spec& staged,
                                    const Layout& output) {
  std::vector<BorderPass> passes;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const AxisSpec& shown = staged.axes[i];
    if (!any_side(shown, computes_border)) continue;
    BorderPass pass;
    pass.offset = shown.before.width * output.strides[i];
    pass.along = {shape[i], output.strides[i]};
    const auto add = [&](const Side& side, const Side& shown_side, bool is_before) {
      if (!computes_border(shown_side)) return;
      pass.borders.push_back({side, is_before, shown_side.width, side.width - shown_side.width});
      if (side.mode != Mode::linear_ramp) return;
      pass.borders.back().side.value = side.value.to(ramp_dtype(output.dtype, spec.ramp_precision));
    };
    add(spec.axes[i].before, shown.before, true);
    add(spec.axes[i].after, shown.after, false);
    if (find_lines(pass, i, shape, staged, output)) passes.push_back(std::move(pass));
  }
  return passes;
}

}  // namespace

void merge_lines(std::vector<LineAxis>& axes) {
  std::sort(axes.begin(), axes.end(),
            [](LineAxis a, LineAxis b) { return std::abs(a.stride) > std::abs(b.stride); });
  std::vector<LineAxis> merged;
  for (const LineAxis& axis : axes) {
    if (!merged.empty() && merged.back().stride == axis.stride * axis.size) {
      merged.back() = {merged.back().size * axis.size, axis.stride};
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.empty()) merged.push_back({1, 0});
  axes = std::move(merged);
}

PadPlan plan_pad(const Layout& input, const Spec& spec, const Layout& output, Device device) {
  PadPlan plan;
  plan.dtype = input.dtype;
  if (!any_side(spec, computes_border) || extent_of(output).end == 0) {
    plan.copies = plan_copies(input, spec, output, device);
    return plan;
  }
  // A pass reads the borders of earlier axes, so they need values.
  const Stages stages = split_stages(input.shape, without_empty_borders(spec));
  Layout target = output;
  if (any_side(stages.rest, crops)) {
    target = result_layout(output, output_shape(input.shape, stages.first), Order::keep);
    plan.staging_bytes = dense_bytes(target.shape, target.dtype.size);
    plan.rest = std::make_unique<PadPlan>(plan_pad(target, stages.rest, output, device));
  }
  plan.copies = plan_copies(input, stages.first, target, device);
  plan.passes = plan_passes(input.shape, spec, stages.first, target);
  return plan;
}

}  // namespace ndpad
