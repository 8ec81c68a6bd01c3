// What a plan can do, and the name that its errors carry.
#pragma once

#include <cstdint>
#include <string_view>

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

}  // namespace ndpad
