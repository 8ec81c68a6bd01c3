// NumPy arrays as the core sees them.
#pragma once

#include "ndpad/view.hpp"
#include "python.hpp"

namespace ndpad::python {

// Opaque for all but numbers in the machine's byte order.
DType read_dtype(PyArray_Descr* descr);

// Whether some bytes of a record belong to none of its fields.
bool has_gaps(PyArray_Descr* descr);

Layout read_layout(PyArrayObject* array);

std::string dtype_name(PyArrayObject* array);

// Throws unless `out` has the dtype of `array`, byte order and fields included, and is writeable.
void check_out(PyArrayObject* out, PyArrayObject* array);

// An uninitialised array that owns its data. Large ones come from ndpad's cache.
nb::object new_array(PyArray_Descr* descr, const Layout& layout);

// Unless NumPy allocated the memory, it may be a mapping, and larger than the machine's.
bool may_be_file(nb::handle array);

// Throws if the two are mappings of the same bytes. check_memory() sees only addresses.
void check_aliases(PyArrayObject* input, PyArrayObject* out);

}  // namespace ndpad::python
