// What the gradient of a pad asks of its arguments.
#pragma once

#include "ndpad/spec.hpp"
#include "rules/operation.hpp"

namespace ndpad {

// Throws unless the operation has a meaning in each mode of `spec`, for this type.
void check_gradient(Operation operation, DType dtype, const Spec& spec);

// The type in which gradients of this type are summed.
constexpr DType sum_dtype(DType dtype) {
  const bool is_half = dtype == dtype_of<float16>() || dtype == dtype_of<bfloat16>();
  return is_half ? dtype_of<float>() : dtype;
}

// Weights are real, so the parts of a complex number are summed apart. Signed integers wrap around
// as unsigned ones do.
constexpr DType summed_part(DType dtype) {
  if (dtype.kind == Kind::complex) return {Kind::floating, dtype.size / 2};
  return dtype.kind == Kind::signed_integer ? DType{Kind::unsigned_integer, dtype.size} : dtype;
}

}  // namespace ndpad
