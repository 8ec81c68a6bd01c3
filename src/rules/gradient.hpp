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

}  // namespace ndpad
