// A call with its layouts, before any checks.
#pragma once

#include "ndpad/plan.hpp"
#include "rules/operation.hpp"

namespace ndpad {

struct Request {
  Operation operation;
  const Layout& input;  // For a gradient or a halo, that of the padded array.
  const Spec& spec;
  Destination output;
  Device device = Device::cpu;
  const Layout* primal = nullptr;  // For a vjp.
};

// Applies every rule that needs no pointers.
Layout checked_output(const Request& request);

}  // namespace ndpad
