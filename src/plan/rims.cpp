#include "plan/rims.hpp"

#include <cmath>

#include "plan/layout.hpp"
#include "rules/modes.hpp"
#include "rules/numbers.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

// Below this, a second plan takes longer than the ramps.
constexpr std::int64_t fewest_cells = 512;
// A cell of a ramp takes as long as a look at this many of the input.
constexpr double looks_per_cell = 32;

bool is_rim(const Side& side) { return side.mode == Mode::linear_ramp && side.width == 1; }

}  // namespace

std::optional<Spec> rims_as_constants(const Layout& input, const Spec& spec) {
  const DType dtype = input.dtype;
  // A fill would replace the constants, and a pole treats them as other borders.
  if (!any_side(spec, is_rim) || spec.fill || spec.lon_axis) return std::nullopt;
  if (dtype.kind == Kind::boolean || dtype.kind == Kind::complex || dtype.size > 8) {
    return std::nullopt;
  }
  const auto end_of = [&](const Side& side) {
    return side.value.to(ramp_dtype(dtype, spec.ramp_precision));
  };
  // Other borders may bring in any number, and an end of -0.0 takes the slope's sign.
  const auto is_unsafe = [&](const Side& side) {
    if (side.width <= 0) return false;
    if (side.mode != Mode::linear_ramp) return has_nan(dtype);
    const double end = load<double>(end_of(side).to(dtype_of<double>()).bytes());
    return !(std::abs(end) < tame_limit(dtype)) || (end == 0 && std::signbit(end));
  };
  if (any_side(spec, is_unsafe)) return std::nullopt;

  Spec plain = spec;
  double cells = 1;
  double rims = 0;  // For each cell of the input.
  for (std::size_t axis = 0; axis < plain.axes.size(); ++axis) {
    const auto size = static_cast<double>(input.shape[axis]);
    cells *= size + static_cast<double>(spec.axes[axis].before.width + spec.axes[axis].after.width);
    for (Side* side : {&plain.axes[axis].before, &plain.axes[axis].after}) {
      if (!is_rim(*side)) continue;
      *side = {1, Mode::constant, end_of(*side).to(dtype)};
      rims += 1 / size;
    }
  }
  const bool can_look = rims * looks_per_cell >= 1 && is_dense(input, axes_in_memory_order(input));
  if (cells < fewest_cells || (has_nan(dtype) && !can_look)) return std::nullopt;
  return plain;
}

}  // namespace ndpad
