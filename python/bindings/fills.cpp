#include "fills.hpp"

#include <optional>

#include "arrays.hpp"
#include "rules/fail.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad::python {
namespace {

nb::object helper(const char* name) {
  return nb::module_::import_("ndpad._numpy.fills").attr(name);
}

Scalar first_element(nb::handle array) {
  return {read_dtype(PyArray_DESCR(as_array(array))), PyArray_DATA(as_array(array))};
}

std::optional<Scalar> read_number(nb::handle value) {
  PyObject* raw = value.ptr();
  if (PyFloat_Check(raw)) return PyFloat_AS_DOUBLE(raw);
  if (PyLong_Check(raw)) {
    std::int64_t whole = 0;
    std::uint64_t large = 0;
    if (nb::try_cast(value, whole)) return whole;
    if (nb::try_cast(value, large)) return large;
  } else if (PyComplex_Check(raw)) {
    return std::complex(PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw));
  } else if (PyArray_IsScalar(raw, Generic)) {
    Scalar scalar = first_element(owned(PyArray_FromScalar(raw, nullptr)));
    if (scalar.dtype().kind != Kind::opaque) return scalar;
  }
  return std::nullopt;
}

}  // namespace

void refuse_trainable(nb::handle value) {
  if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr())) return;
  if (!nb::getattr(value, "requires_grad", nb::none()).is(nb::bool_(true))) return;
  fail(Fault::value, "the fill value ", shown(value), " requires grad, but fills are constants; ",
       "detach it");
}

nb::handle find_end_values(nb::handle options) {
  if (PyDict_GET_SIZE(options.ptr()) == 0) return {};
  return PyDict_GetItemString(options.ptr(), "end_values");
}

FillReader::FillReader(PyArray_Descr* descr) : descr_(descr), dtype_(read_dtype(descr)) {}

const Scalar& FillReader::read(nb::handle value) {
  if (value.is(last_value_)) return last_scalar_;
  if (dtype_.kind == Kind::opaque) {
    last_scalar_ = first_element(cells_.emplace_back(helper("as_cell")(value, dtype_object())));
  } else {
    std::optional<Scalar> number = read_number(value);
    if (!number) refuse_trainable(value);
    if (!number) number = read_number(helper("as_number")(value, dtype_object()));
    if (!number) fail(Fault::type, "the fill value ", shown(value), " is not a number");
    last_scalar_ = std::move(*number);
  }
  last_value_ = nb::borrow(value);
  return last_scalar_;
}

void FillReader::apply_default(Spec& spec) {
  if (dtype_.kind != Kind::opaque) return;
  for (AxisSpec& axis : spec.axes) {
    for (Side* side : {&axis.before, &axis.after}) {
      if (side->mode == Mode::constant && (side->width > 0 || has_interior(spec)) &&
          side->value == Scalar()) {
        side->value = read(nb::int_(0));
      }
    }
  }
}

bool FillReader::apply_ramp_precision(nb::handle options, Spec& spec) const {
  const nb::handle end_values = find_end_values(options);
  if (!end_values) return true;
  const nb::object work = helper("ramp_dtype")(dtype_object(), end_values);
  const DType wanted = read_dtype(reinterpret_cast<PyArray_Descr*>(work.ptr()));
  for (const RampPrecision precision : {RampPrecision::wide, RampPrecision::own}) {
    if (ramp_dtype(dtype_, precision) != wanted) continue;
    spec.ramp_precision = precision;
    return true;
  }
  return false;
}

}  // namespace ndpad::python
