// From pad's Python arguments to a Spec.
#pragma once

#include <functional>

#include "ndpad/spec.hpp"
#include "ndpad/view.hpp"
#include "python.hpp"
#include "rules/gradient.hpp"

namespace ndpad::python {

// Gets the `constant_values` or `end_values` item of a side whose mode uses it, and each item of
// `fill`, in order, with a side that only carries it.
using ValueReader = std::function<void(Side& side, nb::handle value)>;

// Returns true to keep a width that a compiler is tracing, which the Spec then has as 1.
using SymbolKeeper = std::function<bool(const Side& side, nb::handle width)>;

Spec read_spec(std::size_t rank, nb::handle pad_width, nb::handle mode, nb::handle options,
               const ValueReader& read_value, const SymbolKeeper& keep_symbol = {});

// Adds NumPy's "A": Fortran order for an array that has only that order, and C order otherwise.
Order read_order(nb::handle order, const Layout& layout);

// From the public function's name.
Operation read_operation(std::string_view name);

// The text of a str argument.
std::string_view read_name(nb::handle value, const char* argument);

}  // namespace ndpad::python
