#include "rules/body.hpp"

#include "rules/corners.hpp"
#include "rules/fail.hpp"
#include "rules/modes.hpp"

namespace ndpad {

Dims body_shape(const Dims& padded_shape, const Spec& spec) {
  for (std::size_t axis = 0; axis < spec.axes.size(); ++axis) {
    const auto& [before, after] = spec.axes[axis];
    if (crops(before) || crops(after)) {
      fail(Fault::value, "widths ", Dims{before.width, after.width}, " on axis ", axis,
           " must be at least 0: a cropped array no longer holds all of its input");
    }
  }
  return input_shape(padded_shape, spec);
}

void check_halo(const Dims& padded_shape, const Spec& spec) {
  if (has_interior(spec)) {
    fail(Fault::value, "interior ", Dims(spec.interior),
         " would write between the body's cells, but a halo lies around them; use pad with out");
  }
  body_shape(padded_shape, spec);
  const std::optional<std::size_t> lat = pole_axis(spec);
  if (!lat) return;
  if (spec.fill && spec.fill->axis == spec.lon_axis) {
    fail(Fault::value, "axis ", spec.fill->axis, " cannot be both channel_axis and lon_axis");
  }
  // The corners of such a side would need cells from across the globe, which the array lacks.
  const auto is_left = [](const Side& side) { return side.width > 0 && side.mode == Mode::empty; };
  const std::size_t lon = *spec.lon_axis;
  for (std::size_t axis = lon; axis < std::max(*lat, lon + 1); ++axis) {
    if (!any_side(spec.axes[axis], is_left)) continue;
    fail(Fault::value, "a pole needs all longitudes, so mode 'empty' cannot be on lon_axis or ",
         "between it and a later pole, but it is on axis ", axis);
  }
}

}  // namespace ndpad
