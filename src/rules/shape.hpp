// Checked sizes, and what a spec asks of the element type.
#pragma once

#include <cstdint>

#include "ndpad/spec.hpp"

namespace ndpad {

// Throws unless the option `name`, whose value is `axis`, names an axis of the shape.
void check_axis_exists(const char* name, std::size_t axis, const Dims& shape);

// The bytes in a dense array. Throws if they overflow, leaving empty axes aside as NumPy does.
std::int64_t dense_bytes(const Dims& shape, std::int64_t element_size);

// The type in which a ramp over numbers of this type is computed.
DType ramp_dtype(DType dtype, RampPrecision precision);

// Throws unless each mode in `spec` works on this type, and the type holds each value.
void check_dtype(DType dtype, const Spec& spec);

}  // namespace ndpad
