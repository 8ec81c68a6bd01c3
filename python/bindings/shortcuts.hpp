// Repeated calls on PyTorch's tensors, with as little Python as there can be.
#pragma once

#include "python.hpp"

namespace ndpad::python {

void define_shortcuts(nb::module_& module);

}  // namespace ndpad::python
