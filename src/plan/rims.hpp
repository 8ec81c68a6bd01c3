// The rim of a ramp, its outermost cell, is 0 * slope + end. So a ramp of one cell is a constant
// border, unless the slope is infinite or NaN.
#pragma once

#include <optional>

#include "ndpad/spec.hpp"
#include "ndpad/view.hpp"

namespace ndpad {

// No slope overflows between numbers below this magnitude.
constexpr double tame_limit(DType dtype) { return dtype == dtype_of<float16>() ? 0x1p14 : 0x1p53; }

// The spec with those ramps as constants, if it has enough of them. For floats it gives the same
// bits only if the whole input, which is then dense, is below the limit.
std::optional<Spec> rims_as_constants(const Layout& input, const Spec& spec);

}  // namespace ndpad
