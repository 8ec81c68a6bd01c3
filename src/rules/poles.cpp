#include "rules/poles.hpp"

#include "rules/fail.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad {

void check_poles(const Dims& shape, const Spec& spec) {
  std::optional<std::size_t> lat;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!any_side(spec.axes[axis], crosses_pole)) continue;
    if (!spec.lon_axis) fail(Fault::value, "the pole modes need lon_axis, the axis of longitudes");
    if (axis == *spec.lon_axis) {
      fail(Fault::value, "axis ", axis, " is lon_axis, so it has no pole; give it mode 'wrap'");
    }
    if (lat) {
      fail(Fault::value, "axes ", *lat, " and ", axis, " are both padded in a pole mode, but only ",
           "the axis of latitudes can be; give the widths or the modes by axis");
    }
    if (any_side(spec.axes[axis], computes_border)) {
      fail(Fault::value, "axis ", axis, " has a pole on one side, so the other must have a mode ",
           "that copies");
    }
    lat = axis;
  }
  if (!lat) return;
  check_axis_exists("lon_axis", *spec.lon_axis, shape);
  if (spec.fill && spec.fill->axis == *spec.lon_axis) {
    fail(Fault::value, "lon_axis and channel_axis are both ", *spec.lon_axis, "; they must differ");
  }
  if (shape[*spec.lon_axis] % 2 != 0) {
    fail(Fault::value, "lon_axis ", *spec.lon_axis, " has the odd size ", shape[*spec.lon_axis],
         ", but crossing a pole turns by half of the longitudes; it must be even");
  }
}

}  // namespace ndpad
