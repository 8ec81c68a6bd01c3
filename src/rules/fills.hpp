// What a spec's interior cells and its fill for each channel ask of an array.
#pragma once

#include "ndpad/spec.hpp"

namespace ndpad {

// Throws unless they suit the shape and the modes. `spec` has an axis for each of `shape`.
void check_fills(const Dims& shape, const Spec& spec);

// Throws unless the type holds each channel's fill, and interior cells have just one value.
void check_fill_values(DType dtype, const Spec& spec);

}  // namespace ndpad
