#include "plan/pad_plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/axis_map.hpp"
#include "plan/boxes.hpp"
#include "plan/staging.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

// A pass covers the borders of earlier axes. Of later axes it covers only borders that are
// copies, since the others own their corners. Returns false if that leaves no lines.
bool find_lines(BorderPass& pass, std::size_t axis, const Dims& shape, const Spec& spec,
                const Layout& output) {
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
