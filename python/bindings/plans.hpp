// The core for arrays that are not NumPy's. Their fronts describe the memory, and allocate it.
// ndpad/_padding.py names the arguments.
#pragma once

#include <string_view>
#include <utility>

#include "ndpad/dtype.hpp"
#include "python.hpp"

namespace ndpad::python {

using NamedType = std::pair<std::string_view, std::int64_t>;

// Opaque unless NumPy's name for one of the core's numbers.
DType find_dtype(NamedType named);

void define_plans(nb::module_& module);

}  // namespace ndpad::python
