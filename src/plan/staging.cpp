#include "plan/staging.hpp"

#include <algorithm>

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

void postpone_crops(Stages& stages, std::size_t axis, std::int64_t size, bool keep_whole_borders) {
  auto& [before, after] = stages.first.axes[axis];
  postpone_crop(before, after, stages.rest.axes[axis].before, size, keep_whole_borders);
  postpone_crop(after, before, stages.rest.axes[axis].after, size, keep_whole_borders);
}

// Pads everything, and then crops.
Stages crop_at_the_end(const Dims& shape, const Spec& spec) {
  Stages stages(spec);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const bool whole = has_ramp_off(spec, i);
    if (whole || any_side(spec.axes[i], computes_border))
      postpone_crops(stages, i, shape[i], whole);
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
      postpone_crops(stages, i, shape[i], false);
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

}  // namespace

Stages::Stages(const Spec& spec) : first(spec), rest(spec) {
  std::ranges::fill(rest.axes, AxisSpec{});
}

// Cropping at the end gives ramps their last bit as defined, but can take far too much memory.
// A pole reads longitudes that an early crop would have removed.
Stages split_stages(const Dims& shape, const Spec& spec) {
  Stages stages = crop_at_the_end(shape, spec);
  const double given = static_cast<double>(dense_bytes(shape, 1)) + count_cells(shape, spec);
  const bool fits = count_cells(shape, stages.first) <= 4 * given + 1e6;
  return fits || any_side(spec, crosses_pole) ? stages : crop_early(shape, spec);
}

double staged_cells(const Dims& shape, const Spec& spec) {
  if (!any_side(spec, computes_border) || !any_side(spec, crops)) return 0;
  const Stages stages = split_stages(shape, spec);
  if (!any_side(stages.rest, crops)) return 0;
  return count_cells(shape, stages.first) +
         staged_cells(output_shape(shape, stages.first), stages.rest);
}

}  // namespace ndpad
