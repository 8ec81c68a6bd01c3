// The calls behind ndpad.fill_halo on NumPy's arrays.
#pragma once

#include "python.hpp"

namespace ndpad::python {

void define_halo(nb::module_& module);

}  // namespace ndpad::python
