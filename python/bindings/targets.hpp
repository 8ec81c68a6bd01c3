// The calls behind ndpad.widths_for, ndpad.pad_to and ndpad.unpad.
#pragma once

#include "python.hpp"

namespace ndpad::python {

void define_targets(nb::module_& module);

}  // namespace ndpad::python
