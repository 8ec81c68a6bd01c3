#include "rules/extras.hpp"

#include <optional>

#include "rules/fail.hpp"
#include "rules/modes.hpp"

namespace ndpad {
namespace {

// Calls visit(axis, side) on the sides that give cells to a pad with `interior`.
template <class Visitor>
void for_each_filling_side(const Spec& spec, Visitor visit) {
  for (std::size_t axis = 0; axis < std::min(spec.axes.size(), spec.interior.size()); ++axis) {
    for (const Side* side : {&spec.axes[axis].before, &spec.axes[axis].after}) {
      if (side->width > 0 || interior_of(spec, axis) > 0) visit(axis, *side);
    }
  }
}

void check_interior(const Spec& spec) {
  for (const std::int64_t gap : spec.interior) {
    if (gap < 0) fail(Fault::value, "interior ", gap, " is negative; it must be at least 0");
  }
  if (!has_interior(spec)) return;
  for_each_filling_side(spec, [](std::size_t axis, const Side& side) {
    if (side.mode == Mode::constant) return;
    fail(Fault::value, "interior needs mode 'constant', but axis ", axis, " has mode '", side.mode,
         "'");
  });
}

void check_axis(const char* name, std::size_t axis, const Dims& shape) {
  if (axis < shape.size()) return;
  fail(Fault::value, name, " is ", axis, ", but the array has ", shape.size(), " axes");
}

void check_fill(const Dims& shape, const Spec& spec) {
  const auto& [axis, values] = *spec.fill;
  check_axis("channel_axis", axis, shape);
  if (std::ssize(values) != shape[axis]) {
    fail(Fault::value, "fill has ", values.size(), " values, but channel_axis ", axis, " has size ",
         shape[axis], "; give one for each channel");
  }
  const auto& [before, after] = spec.axes[axis];
  if (before.width != 0 || after.width != 0 || interior_of(spec, axis) != 0) {
    fail(Fault::value, "channel_axis ", axis, " has a fill for each index, so it cannot be padded");
  }
}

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
  check_axis("lon_axis", *spec.lon_axis, shape);
  if (spec.fill && spec.fill->axis == *spec.lon_axis) {
    fail(Fault::value, "lon_axis and channel_axis are both ", *spec.lon_axis, "; they must differ");
  }
  if (shape[*spec.lon_axis] % 2 != 0) {
    fail(Fault::value, "lon_axis ", *spec.lon_axis, " has the odd size ", shape[*spec.lon_axis],
         ", but crossing a pole turns by half of the longitudes; it must be even");
  }
}

}  // namespace

void check_extras(const Dims& shape, const Spec& spec) {
  check_interior(spec);
  if (spec.fill) check_fill(shape, spec);
  check_poles(shape, spec);
}

void check_extra_values(DType dtype, const Spec& spec) {
  if (spec.fill) {
    for (const Scalar& value : spec.fill->values) static_cast<void>(value.to(dtype));
  } else if (has_interior(spec)) {
    std::optional<Scalar> only;
    for_each_filling_side(spec, [&](std::size_t axis, const Side& side) {
      if (!only) only = side.value.to(dtype);
      if (side.mode != Mode::constant || *only == side.value.to(dtype)) return;
      fail(Fault::value, "interior needs one constant for all sides, but axis ", axis,
           " has another");
    });
  }
}

}  // namespace ndpad
