// The call behind ndpad.pad_adjoint and ndpad.pad_vjp, for NumPy arrays.
#pragma once

#include "python.hpp"

namespace ndpad::python {

// `primal` is None for the adjoint.
nb::object gradient(nb::handle primal, nb::handle grad, nb::handle pad_width, nb::handle mode,
                    nb::handle options, nb::handle out, nb::handle order);

}  // namespace ndpad::python
