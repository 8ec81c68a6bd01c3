// Checked sizes, and what a spec asks of the element type.
#pragma once

#include <cstdint>

#include "ndpad/spec.hpp"

namespace ndpad {

// The bytes in a dense array. Throws if they overflow, leaving empty axes aside as NumPy does.
std::int64_t dense_bytes(const Dims& shape, std::int64_t element_size);

// The type in which a ramp over numbers of this type is computed.
DType ramp_dtype(DType dtype, RampPrecision precision);

// Throws unless each mode in `spec` works on this type, and the type holds each value.
void check_dtype(DType dtype, const Spec& spec);

}  // namespace ndpad
