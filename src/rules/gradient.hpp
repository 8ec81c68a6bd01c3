// What the gradient of a pad asks of its arguments.
#pragma once

#include <cstdint>
#include <string_view>

#include "ndpad/spec.hpp"
#include "rules/fail.hpp"

namespace ndpad {

enum class Operation : std::uint8_t { pad, adjoint, vjp, halo };

// The public function's name.
constexpr std::string_view to_string(Operation operation) {
  if (operation == Operation::pad) return "pad";
  if (operation == Operation::halo) return "fill_halo";
  return operation == Operation::adjoint ? "pad_adjoint" : "pad_vjp";
}

template <class Function>
decltype(auto) as_operation(Operation operation, Function function) {
  return in_name_of(to_string(operation), function);
}

// Throws unless the operation has a meaning in each mode of `spec`, for this type.
void check_gradient(Operation operation, DType dtype, const Spec& spec);

// The type in which gradients of this type are summed.
constexpr DType sum_dtype(DType dtype) {
  const bool is_half = dtype == dtype_of<float16>() || dtype == dtype_of<bfloat16>();
  return is_half ? dtype_of<float>() : dtype;
}

}  // namespace ndpad
