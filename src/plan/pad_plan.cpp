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

struct Stages {
  Spec pad;
  Spec crop;
};

Stages split_stages(const Dims& shape, const Spec& spec) {
  Stages stages{spec, {}};
  stages.crop.axes.resize(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    AxisSpec& axis = stages.pad.axes[i];
    const bool whole = has_ramp_off(spec, i);
    if (!whole && !any_side(axis, computes_border)) continue;
    postpone_crop(axis.before, axis.after, stages.crop.axes[i].before, shape[i], whole);
    postpone_crop(axis.after, axis.before, stages.crop.axes[i].after, shape[i], whole);
  }
  return stages;
}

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

// A pass covers the borders of earlier axes. Of later axes it covers only borders that are
// copies, since the others own their corners. Returns false if that leaves no lines.
bool find_lines(BorderPass& pass, std::size_t axis, const Dims& shape, const Spec& spec,
                const Layout& output) {
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (i == axis) continue;
    const auto& [before, after] = spec.axes[i];
    const AxisMap map{shape[i], output.shape[i], before.width};
    const std::int64_t begin = i < axis || is_index_map(before.mode) ? 0 : map.body_begin();
    const std::int64_t end = i < axis || is_index_map(after.mode) ? map.out_size : map.body_end();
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
    };
    add(spec.axes[i].before, shown.before, true);
    add(spec.axes[i].after, shown.after, false);
    if (find_lines(pass, i, shape, staged, output)) passes.push_back(std::move(pass));
  }
  return passes;
}

}  // namespace

PadPlan plan_pad(const Layout& input, const Spec& spec, const Layout& output) {
  PadPlan plan;
  plan.dtype = input.dtype;
  plan.ramp_precision = spec.ramp_precision;
  if (!any_side(spec, computes_border) || extent_of(output).end == 0) {
    plan.copies = plan_copies(input, spec, output);
    return plan;
  }
  const Stages stages = split_stages(input.shape, spec);
  Layout target = output;
  if (any_side(stages.crop, [](const Side& side) { return side.width < 0; })) {
    target = result_layout(output, output_shape(input.shape, stages.pad), Order::keep);
    plan.staging_bytes = dense_bytes(target.shape, target.dtype.size);
    plan.crop = plan_copy(target, stages.crop, output);
  }
  plan.copies = plan_copies(input, stages.pad, target);
  plan.passes = plan_passes(input.shape, spec, stages.pad, target);
  return plan;
}

}  // namespace ndpad
