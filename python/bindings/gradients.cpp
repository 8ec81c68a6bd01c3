// The call behind ndpad.pad_adjoint and ndpad.pad_vjp, for NumPy arrays.
#include <optional>

#include "arguments.hpp"
#include "arrays.hpp"
#include "fills.hpp"
#include "module.hpp"
#include "plan/request.hpp"
#include "recent_calls.hpp"
#include "rules/fail.hpp"

namespace ndpad::python {
namespace {

PyArrayObject* checked_array(nb::handle array, const char* name) {
  if (!PyArray_Check(array.ptr())) fail(Fault::type, name, " must be a NumPy array, as grad is");
  return as_array(array);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): other threads may drop a remembered plan.
nb::object run(Plan plan, PyArrayObject* primal, PyArrayObject* grad, nb::handle out) {
  nb::object result =
      out.is_none() ? new_array(PyArray_DESCR(grad), plan.output_layout()) : nb::borrow(out);
  const Buffers buffers{PyArray_DATA(grad), PyArray_DATA(as_array(result)),
                        primal == nullptr ? nullptr : PyArray_DATA(primal)};
  if (!out.is_none()) {
    check_aliases(grad, as_array(out));
    if (primal != nullptr) check_aliases(primal, as_array(out));
  }
  std::optional<ReleasedGil> released;
  if (std::max(PyArray_NBYTES(grad), PyArray_NBYTES(as_array(result))) >=
      bytes_worth_releasing_gil) {
    released.emplace();
  }
  plan.run(buffers);
  return result;
}

// `primal` is None for the adjoint.
nb::object gradient(nb::handle primal, nb::handle grad, nb::handle pad_width, nb::handle mode,
                    nb::handle options, nb::handle out, nb::handle order) {
  const Operation operation = primal.is_none() ? Operation::adjoint : Operation::vjp;
  return as_operation(operation, [&] {
    PyArrayObject* source = checked_array(grad, "grad");
    PyArrayObject* values = primal.is_none() ? nullptr : checked_array(primal, "array");
    const Layout layout = read_layout(source);
    const bool is_plain = values == nullptr && out.is_none() && PyDict_GET_SIZE(options.ptr()) == 0;
    const PlainCall call{Caller::adjoint, pad_width, mode, order, layout};
    if (const Plan* recent = is_plain ? find_recent(call) : nullptr) {
      return run(*recent, values, source, out);
    }
    if (layout.dtype.kind == Kind::opaque) {
      fail(Fault::type, "grad must hold numbers, not ", dtype_name(source));
    }

    FillReader fills(PyArray_DESCR(source));
    Spec spec =
        read_spec(layout.shape.size(), pad_width, mode, options, [&](Side& side, nb::handle value) {
          if (values == nullptr) return refuse_trainable(value);
          side.value = fills.read(value);
        });
    if (values != nullptr) fills.apply_ramp_precision(options, spec);
    const Layout padded = values == nullptr ? layout : read_layout(values);
    Destination destination = read_order(order, padded);
    Layout output;
    if (!out.is_none()) {
      check_out(checked_array(out, "out"), source);
      output = read_layout(as_array(out));
      destination = output;
    }
    const Plan plan(
        {operation, layout, spec, destination, Device::cpu, values == nullptr ? nullptr : &padded});
    if (is_plain) remember(call, plan);
    return run(plan, values, source, out);
  });
}

}  // namespace

void define_gradients(nb::module_& module) {
  module.def("gradient", gradient, nb::arg("primal").none(), nb::arg("grad").none(),
             nb::arg("pad_width").none(), nb::arg("mode").none(), nb::arg("options"),
             nb::arg("out").none(), nb::arg("order").none(),
             nb::sig("def gradient(primal: object, grad: object, pad_width: object, mode: object, "
                     "options: dict[str, typing.Any], out: object, order: object) -> typing.Any"));
}

}  // namespace ndpad::python
