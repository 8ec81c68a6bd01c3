// From the arguments of ndpad.stack to a Stacking.
#pragma once

#include "ndpad/batch.hpp"
#include "python.hpp"

namespace ndpad::python {

// For items of this rank.
Stacking read_stacking(std::size_t rank, nb::handle axis, nb::handle shape, nb::handle multiple,
                       nb::handle align, bool crop);

}  // namespace ndpad::python
