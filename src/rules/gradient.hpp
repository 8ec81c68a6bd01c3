// What the gradient of a pad asks of its arguments.
#pragma once

#include <cstdint>
#include <string_view>

#include "ndpad/error.hpp"
#include "ndpad/spec.hpp"

namespace ndpad {

enum class Operation : std::uint8_t { pad, adjoint, vjp };

// The public function's name.
std::string_view to_string(Operation operation);

// Calls `function`, and puts the operation's name on the errors that the shared rules raise.
template <class Function>
decltype(auto) as_operation(Operation operation, Function function) {
  try {
    return function();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (!message.starts_with("pad: ")) throw;
    throw Error(error.fault(), std::string(to_string(operation)).append(message.substr(3)));
  }
}

// Throws unless the operation has a meaning in each mode of `spec`, for this type.
void check_gradient(Operation operation, DType dtype, const Spec& spec);

// The type in which gradients of this type are summed.
constexpr DType sum_dtype(DType dtype) {
  const bool is_half = dtype == dtype_of<float16>() || dtype == dtype_of<bfloat16>();
  return is_half ? dtype_of<float>() : dtype;
}

}  // namespace ndpad
