#include "plan/pad_plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/axis_map.hpp"
#include "plan/boxes.hpp"
#include "plan/negation.hpp"
#include "plan/staging.hpp"
#include "rules/corners.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

// The lines of a pass run through the body of the other axes, and through each border of theirs
// that comes first or is a copy. The others own their corners. Returns false if there are no lines.
bool find_lines(BorderPass& pass, std::size_t axis, const Dims& shape, const Spec& spec,
                const Layout& output) {
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (i == axis) continue;
    const auto& [before, after] = spec.axes[i];
    const AxisMap map{shape[i], output.shape[i], before.width};
    const auto covers = [&](const Side& side) {
      return comes_before(side, i, axis) || copies_cells(side);
    };
    const std::int64_t begin = covers(before) ? 0 : map.body_begin();
    const std::int64_t end = covers(after) ? map.out_size : map.body_end();
    if (begin == end) return false;
    pass.offset += begin * output.strides[i];
    if (end - begin > 1) pass.across.push_back({end - begin, output.strides[i]});
  }
  merge_lines(pass.across);
  return true;
}

// The CPU's kernels are quick with one fill. So beside a constant, the copy gives that to the
// computed borders too, where it would otherwise have to skip them row by row.
std::optional<Spec> with_one_fill(const Spec& spec) {
  if (spec.fill || spec.lon_axis || !any_side(spec, computes_border)) return std::nullopt;
  const Side* constant = nullptr;
  for (const AxisSpec& axis : spec.axes) {
    for (const Side* side : {&axis.before, &axis.after}) {
      if (side->mode == Mode::constant && side->width > 0) constant = side;
    }
  }
  if (constant == nullptr) return std::nullopt;
  Spec filled = spec;
  for (AxisSpec& axis : filled.axes) {
    for (Side* side : {&axis.before, &axis.after}) {
      if (computes_border(*side)) *side = {side->width, Mode::constant, constant->value};
    }
  }
  return filled;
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

std::vector<BorderPass> plan_passes(const Dims& shape, const Spec& spec, const Layout& output) {
  std::vector<BorderPass> passes;
  if (spec.negate) passes = negate_beyond_poles(shape, spec, output);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const AxisSpec& sides = spec.axes[i];
    if (!any_side(sides, computes_border)) continue;
    const AxisMap map{shape[i], output.shape[i], sides.before.width};
    BorderPass pass;
    pass.axis = i;
    pass.offset = map.body_begin() * output.strides[i];
    pass.along = {map.body_end() - map.body_begin(), output.strides[i]};
    const auto add = [&](const Side& side, bool is_before, std::int64_t count) {
      if (!computes_border(side)) return;
      pass.borders.push_back({side, is_before, count, side.width - count});
      Scalar& value = pass.borders.back().side.value;
      if (is_wall(side.mode)) value = value.to(output.dtype);
      if (side.mode != Mode::linear_ramp) return;
      value = value.to(ramp_dtype(output.dtype, spec.ramp_precision));
    };
    add(sides.before, true, map.body_begin());
    add(sides.after, false, map.out_size - map.body_end());
    if (find_lines(pass, i, shape, spec, output)) passes.push_back(std::move(pass));
  }
  return passes;
}

PadPlan plan_in_place(const Layout& input, const Spec& spec, const Layout& output, Device device) {
  PadPlan plan;
  plan.dtype = input.dtype;
  const std::optional<Spec> filled = device == Device::cpu ? with_one_fill(spec) : std::nullopt;
  plan.copies = plan_copies(input, filled ? *filled : spec, output, device);
  if (!plan.copies.empty()) plan.passes = plan_passes(input.shape, spec, output);
  return plan;
}

PadPlan plan_pad(const Layout& input, const Spec& spec, const Layout& output, Device device,
                 std::int64_t stage_bytes) {
  if (!any_side(spec, computes_border) || extent_of(output).end == 0) {
    return plan_in_place(input, spec, output, device);
  }
  // A pass reads the borders of earlier axes, so they need values.
  const Spec filled = without_empty_borders(spec);
  return any_side(spec, crops) ? plan_cropped(input, filled, output, device, stage_bytes)
                               : plan_in_place(input, filled, output, device);
}

}  // namespace ndpad
