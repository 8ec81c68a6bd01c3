#include "rules/fills.hpp"

#include <optional>

#include "rules/fail.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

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

void check_channel_fill(const Dims& shape, const Spec& spec) {
  const auto& [axis, values] = *spec.fill;
  check_axis_exists("channel_axis", axis, shape);
  if (std::ssize(values) != shape[axis]) {
    fail(Fault::value, "fill has ", values.size(), " values, but channel_axis ", axis, " has size ",
         shape[axis], "; give one for each channel");
  }
  const auto& [before, after] = spec.axes[axis];
  if (before.width != 0 || after.width != 0 || interior_of(spec, axis) != 0) {
    fail(Fault::value, "channel_axis ", axis, " has a fill for each index, so it cannot be padded");
  }
}

}  // namespace

void check_fills(const Dims& shape, const Spec& spec) {
  check_interior(spec);
  if (spec.fill) check_channel_fill(shape, spec);
}

void check_fill_values(DType dtype, const Spec& spec) {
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
