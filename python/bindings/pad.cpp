// The two calls behind ndpad.pad and ndpad.numpy.pad.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <optional>

#include "arguments.hpp"
#include "arrays.hpp"
#include "module.hpp"
#include "ndpad/plan.hpp"
#include "numpy_spec.hpp"
#include "plan/layout.hpp"
#include "plan/pad_plan.hpp"
#include "recent_calls.hpp"
#include "rules/modes.hpp"
#include "rules/numbers.hpp"
#include "rules/numpy_dialect.hpp"
#include "rules/shape.hpp"

namespace ndpad::python {
namespace {

// Unless NumPy allocated the memory, it may be a mapping that is larger than the machine's.
bool may_be_file(nb::handle array) {
  PyObject* owner = array.ptr();
  while (owner != nullptr && PyArray_Check(owner)) {
    if (PyArray_CHKFLAGS(as_array(owner), NPY_ARRAY_OWNDATA)) return false;
    owner = PyArray_BASE(as_array(owner));
  }
  return true;
}

// The kernels stage whole lines where one statistic reads the border of another. Tiles do not.
bool stages_too_much(const Layout& input, const Spec& spec, const Layout& output) {
  return any_side(spec, crops) && any_side(spec, computes_border) &&
         plan_pad(input, spec, output).staging_bytes > 32 << 20;
}

void run(const Plan& plan, PyArrayObject* input, PyArrayObject* output) {
  const bool has_objects = PyDataType_REFCHK(PyArray_DESCR(input));
  {
    std::optional<ReleasedGil> released;
    const npy_intp cells = std::max(PyArray_SIZE(input), PyArray_SIZE(output));
    if (!has_objects && cells * PyArray_ITEMSIZE(input) >= bytes_worth_releasing_gil) {
      released.emplace();
    }
    plan.run(PyArray_DATA(input), PyArray_DATA(output));
  }
  if (!has_objects) return;
  const npy_intp size = PyArray_ITEMSIZE(output);
  char* const end = PyArray_BYTES(output) + PyArray_NBYTES(output);
  for (char* item = PyArray_BYTES(output); item < end; item += size) {
    if (PyArray_ISOBJECT(output)) {
      Py_XINCREF(*reinterpret_cast<PyObject**>(item));
    } else {
      PyArray_Item_INCREF(item, PyArray_DESCR(output));
    }
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): other threads may drop a remembered plan.
nb::object pad_into_new(Plan plan, PyArrayObject* input, PyArray_Descr* descr) {
  nb::object result = new_array(descr, plan.output_layout());
  run(plan, input, as_array(result));
  return result;
}

// Returns NotImplemented, with nothing written, for a call that the kernels cannot take as it is.
nb::object pad(nb::handle array, nb::handle pad_width, nb::handle mode, nb::handle options,
               nb::handle out, nb::handle order, bool as_numpy) {
  const auto declined = [] { return nb::borrow(Py_NotImplemented); };
  const bool has_out = !out.is_none();
  if (!PyArray_CheckExact(array.ptr()) || (has_out && !PyArray_CheckExact(out.ptr()))) {
    return declined();
  }
  PyArrayObject* input = as_array(array);
  const nb::object dtype = nb::borrow(reinterpret_cast<PyObject*>(PyArray_DESCR(input)));
  auto* descr = reinterpret_cast<PyArray_Descr*>(dtype.ptr());
  const Layout layout = read_layout(input);
  const bool has_options = PyDict_GET_SIZE(options.ptr()) != 0;
  const bool is_plain = !has_out && !has_options && layout.dtype.kind != Kind::opaque;
  const PlainCall call{as_numpy ? Caller::numpy_pad : Caller::pad, pad_width, mode, order, layout};
  if (const Plan* recent = is_plain ? find_recent(call) : nullptr)
    return pad_into_new(*recent, input, descr);

  FillReader fills(descr);
  const std::optional<Spec> read = read_numpy_spec(
      fills, layout, pad_width, mode, options, has_out ? Writes::out : Writes::new_array, as_numpy);
  if (!read) return declined();
  const Spec& spec = *read;

  const Order result_order = read_order(order, layout);
  if (has_out) {
    check_out(as_array(out), input);
    const Plan plan(layout, spec, read_layout(as_array(out)));
    if ((may_be_file(array) || may_be_file(out)) &&
        stages_too_much(layout, spec, plan.output_layout()))
      return declined();
    run(plan, input, as_array(out));
    return nb::borrow(out);
  }
  const Plan plan(layout, spec, result_order);
  if (is_plain) remember(call, plan);
  return pad_into_new(plan, input, descr);
}

// Checks the same call, for the Python code that pads such arrays. Returns the fields of Parsed in
// ndpad/_calls/types.py.
nb::tuple parse(nb::handle array, nb::handle pad_width, nb::handle mode, nb::handle options,
                nb::handle out, nb::handle order, bool as_numpy) {
  if (!PyArray_Check(array.ptr()) || !(out.is_none() || PyArray_Check(out.ptr()))) {
    throw nb::type_error("pad: out must be a NumPy array");
  }
  PyArrayObject* input = as_array(array);
  const Layout layout = read_layout(input);
  // Each value is left as Python has it, and its side gets its place in this list.
  nb::list values;
  values.append(0);
  const Spec spec =
      read_spec(layout.shape.size(), pad_width, mode, options, [&](Side& side, nb::handle value) {
        side.value = static_cast<std::int64_t>(values.size());
        values.append(value);
      });
  if (as_numpy) numpy::check(layout.shape, spec);
  const Dims shape = output_shape(layout.shape, spec);
  dense_bytes(shape, layout.dtype.size);
  const Order result_order = read_order(order, layout);
  if (!out.is_none()) {
    check_out(as_array(out), input);
    const Layout output = read_layout(as_array(out));
    check_output(output, layout.dtype, shape);
    check_memory(PyArray_DATA(input), layout, PyArray_DATA(as_array(out)), output);
  }

  const auto given = [&](const Scalar& place) {
    return values[load<std::int64_t>(place.to(dtype_of<std::int64_t>()).bytes())];
  };
  const auto describe = [&](const Side& side) {
    return nb::make_tuple(side.width, to_string(side.mode), is_odd(side.mode), given(side.value),
                          side.stat_length, is_computing(side.mode));
  };
  nb::list sides;
  nb::list interior;
  for (std::size_t axis = 0; axis < spec.axes.size(); ++axis) {
    sides.append(nb::make_tuple(describe(spec.axes[axis].before), describe(spec.axes[axis].after)));
    interior.append(interior_of(spec, axis));
  }
  nb::list fill;
  if (spec.fill) {
    for (const Scalar& value : spec.fill->values) fill.append(given(value));
  }
  const char* letter = result_order == Order::keep ? "K" : result_order == Order::c ? "C" : "F";
  return nb::make_tuple(sides, std::vector(shape.begin(), shape.end()), letter, interior, fill,
                        spec.fill ? nb::cast(spec.fill->axis) : nb::none(), spec.lon_axis,
                        !out.is_none() && (may_be_file(array) || may_be_file(out)));
}

}  // namespace

void define_pad(nb::module_& module) {
  const auto def_pad_call = [&](const char* name, auto function, const char* signature) {
    module.def(name, function, nb::arg("array").none(), nb::arg("pad_width").none(),
               nb::arg("mode").none(), nb::arg("options"), nb::arg("out").none(),
               nb::arg("order").none(), nb::arg("as_numpy"), nb::sig(signature));
  };
#define PARAMETERS                                                                    \
  "(array: object, pad_width: object, mode: object, options: dict[str, typing.Any], " \
  "out: object, order: object, as_numpy: bool) -> "
  def_pad_call("pad", pad, "def pad" PARAMETERS "typing.Any");
  def_pad_call("parse", parse, "def parse" PARAMETERS "tuple[typing.Any, ...]");
}

}  // namespace ndpad::python
