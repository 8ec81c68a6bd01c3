// Plans by the identity of their Python arguments. A call in a loop passes the same tuple and the
// same strings each time, and reading them again would take a third of a small pad's time.
#pragma once

#include "ndpad/pad.hpp"
#include "python.hpp"

namespace ndpad::python {

enum class Caller : std::uint8_t { pad, numpy_pad, adjoint };

// A call without `out` or options, on an array of numbers.
struct PlainCall {
  Caller caller;
  nb::handle pad_width;
  nb::handle mode;
  nb::handle order;
  const Layout& layout;
};

// Both need the GIL, and the pointer lasts only while it is held and no Python code runs.
const Plan* find_recent(const PlainCall& call);
void remember(const PlainCall& call, const Plan& plan);

}  // namespace ndpad::python
