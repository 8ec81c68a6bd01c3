// What the pole modes ask of an array.
#pragma once

#include "ndpad/spec.hpp"

namespace ndpad {

// Throws unless at most one axis crosses a pole, and `lon_axis` then suits it. `spec` has an axis
// for each of `shape`.
void check_poles(const Dims& shape, const Spec& spec);

// Throws if the spec negates cells of a type that has no sign.
void check_negated_dtype(DType dtype, const Spec& spec);

}  // namespace ndpad
