// The core's description of one axis, for the lowering to a framework's own operations.
#pragma once

#include "python.hpp"

namespace ndpad::python {

void define_axes(nb::module_& module);

}  // namespace ndpad::python
