// From pad's Python arguments to a Spec.
#pragma once

#include <functional>

#include "ndpad/spec.hpp"
#include "python.hpp"

namespace ndpad::python {

// Gets the `constant_values` or `end_values` item of a side whose mode uses it.
using ValueReader = std::function<void(Side& side, nb::handle value)>;

Spec read_spec(std::size_t rank, nb::handle pad_width, nb::handle mode, nb::handle options,
               const ValueReader& read_value);

// The text of a str argument.
std::string_view read_name(nb::handle value, const char* argument);

}  // namespace ndpad::python
