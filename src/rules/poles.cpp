#include "rules/poles.hpp"

#include "rules/fail.hpp"
#include "rules/modes.hpp"
#include "rules/numbers.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

void check_negation(const Dims& shape, const Spec& spec) {
  const auto& [axis, channels] = *spec.negate;
  if (!axis && channels.empty()) return;
  if (!axis) fail(Fault::value, "negate has indices, so it needs channel_axis");
  check_axis_exists("channel_axis", *axis, shape);
  if (axis == spec.lon_axis) {
    fail(Fault::value, "lon_axis and channel_axis are both ", *axis, "; they must differ");
  }
  const auto& [before, after] = spec.axes[*axis];
  if (before.width != 0 || after.width != 0 || interior_of(spec, *axis) != 0) {
    fail(Fault::value, "channel_axis ", *axis, " has indices to negate, so it cannot be padded");
  }
  for (const std::int64_t channel : channels) {
    if (channel >= -shape[*axis] && channel < shape[*axis]) continue;
    fail(Fault::value, "negate has the index ", channel, ", but channel_axis ", *axis, " has size ",
         shape[*axis]);
  }
}

}  // namespace

void check_negated_dtype(DType dtype, const Spec& spec) {
  if (!spec.negate || is_signed(dtype)) return;
  fail(Fault::type, "negate changes signs, so it needs a signed type, not ", dtype);
}

void check_poles(const Dims& shape, const Spec& spec) {
  if (spec.negate) check_negation(shape, spec);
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
