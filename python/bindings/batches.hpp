// The parts of ndpad.stack and ndpad.concatenate that take time for each item.
#pragma once

#include "python.hpp"

namespace ndpad::python {

void define_batches(nb::module_& module);

}  // namespace ndpad::python
