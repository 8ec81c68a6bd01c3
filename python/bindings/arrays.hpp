// NumPy arrays as the core sees them.
#pragma once

#include "memory.hpp"

namespace ndpad::python {

// Opaque for all but numbers in the machine's byte order.
DType read_dtype(PyArray_Descr* descr);

// Whether some bytes of a record belong to none of its fields.
bool has_gaps(PyArray_Descr* descr);

Layout read_layout(PyArrayObject* array);

std::string dtype_name(PyArrayObject* array);

// Throws unless `out` has the dtype of `array`, byte order and fields included, and is writeable.
void check_out(PyArrayObject* out, PyArrayObject* array);

// Its results own their data, and large ones come from ndpad's cache.
const Memory& numpy_memory();

// Unless NumPy allocated the memory, it may be a mapping, and larger than the machine's.
bool may_be_file(nb::handle array);

}  // namespace ndpad::python
