// The two calls behind ndpad.pad and ndpad.numpy.pad.
#pragma once

#include "python.hpp"

namespace ndpad::python {

// Returns NotImplemented, with nothing written, for a call that the kernels cannot take as it is.
nb::object pad(nb::handle array, nb::handle pad_width, nb::handle mode, nb::handle options,
               nb::handle out, nb::handle order, bool as_numpy);

// Checks the same call, for the Python code that pads such arrays. Returns the fields of Parsed in
// ndpad/_types.py.
nb::tuple parse(nb::handle array, nb::handle pad_width, nb::handle mode, nb::handle options,
                nb::handle out, nb::handle order, bool as_numpy);

}  // namespace ndpad::python
