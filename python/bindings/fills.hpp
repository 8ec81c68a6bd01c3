// From Python values to Scalars. What is not a plain number goes through ndpad/_numpy/fills.py.
#pragma once

#include <vector>

#include "ndpad/spec.hpp"
#include "python.hpp"

namespace ndpad::python {

// No gradient reaches a fill, so one that expects it would be left untrained in silence.
void refuse_trainable(nb::handle value);

// Null if the options have none.
nb::handle find_end_values(nb::handle options);

class FillReader {
 public:
  explicit FillReader(PyArray_Descr* descr);

  // A number keeps its own type, for the core to convert. Anything else has the array's type.
  const Scalar& read(nb::handle value);

  // Gives sides without a value NumPy's default of 0, where that is not all zero bits.
  void apply_default(Spec& spec);

  // Sets the precision that NumPy would compute a ramp in. False if the core lacks that one.
  bool apply_ramp_precision(nb::handle options, Spec& spec) const;

  [[nodiscard]] PyArray_Descr* descr() const { return descr_; }

 private:
  [[nodiscard]] nb::handle dtype_object() const { return reinterpret_cast<PyObject*>(descr_); }

  PyArray_Descr* descr_;
  DType dtype_;
  nb::object last_value_;
  Scalar last_scalar_;
  std::vector<nb::object> cells_;  // They own the Python objects that a fill points to.
};

}  // namespace ndpad::python
