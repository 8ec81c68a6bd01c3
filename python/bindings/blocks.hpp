// What ndpad/_blocks.py asks of the core, for arrays that are padded a block at a time.
#pragma once

#include "python.hpp"

namespace ndpad::python {

void define_blocks(nb::module_& module);

}  // namespace ndpad::python
