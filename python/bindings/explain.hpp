// The calculator's functions. They take text, and return dicts that _explain.py wraps.
#pragma once

#include <nanobind/nanobind.h>

namespace ndpad::python {

void define_explain(nanobind::module_& module);

}  // namespace ndpad::python
