// The core for arrays that are not NumPy's. Their fronts describe the memory, and allocate it.
// ndpad/_padding.py names the arguments.
#pragma once

#include "python.hpp"

namespace ndpad::python {

void define_plans(nb::module_& module);

}  // namespace ndpad::python
