// Handlers that XLA's compiled programs call, with no Python in between.
#pragma once

#include "python.hpp"

namespace ndpad::python {

void define_xla(nb::module_& module);

}  // namespace ndpad::python
