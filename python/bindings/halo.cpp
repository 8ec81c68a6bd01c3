// The calls behind ndpad.fill_halo on NumPy's arrays.
#include <nanobind/stl/string_view.h>

#include <optional>

#include "arguments.hpp"
#include "arrays.hpp"
#include "call_key.hpp"
#include "module.hpp"
#include "ndpad/halo.hpp"
#include "ndpad/runtime.hpp"
#include "numpy_spec.hpp"
#include "plan/layout.hpp"
#include "rules/body.hpp"
#include "rules/modes.hpp"

namespace ndpad::python {
namespace {

// Less than for a pad, since only the borders count. Even so, most of these calls are short.
constexpr npy_intp smallest_without_gil = 64 * bytes_worth_releasing_gil;

PyArrayObject* writeable(nb::handle array) {
  if (!PyArray_Check(array.ptr())) fail(Fault::type, shown(array), " is not a NumPy array");
  if (!PyArray_ISWRITEABLE(as_array(array))) {
    fail(Fault::value, "the array is read-only; it must be writeable");
  }
  return as_array(array);
}

// A solver repeats a few calls, and reading one takes longer than a small grid's halo.
std::optional<Plan> recent_or_read(PyArrayObject* array, nb::handle pad_width, nb::handle mode,
                                   nb::handle options) {
  static auto* const plans = new ByCallKey<Plan>;  // It outlives Python.
  const nb::object dtype = nb::borrow(reinterpret_cast<PyObject*>(PyArray_DESCR(array)));
  const Layout layout = read_layout(array);
  const std::array<std::int64_t, 4> kind{static_cast<std::int64_t>(layout.dtype.kind),
                                         layout.dtype.size, PyArray_NDIM(array),
                                         reinterpret_cast<std::intptr_t>(simd().data())};
  const Py_ssize_t bytes = PyArray_NDIM(array) * Py_ssize_t{sizeof(std::int64_t)};
  CallKey key;
  const bool has_key = layout.dtype.kind != Kind::opaque && key.append(&kind, sizeof(kind)) &&
                       key.append(layout.shape.begin(), bytes) &&
                       key.append(layout.strides.begin(), bytes) && key.add(pad_width.ptr()) &&
                       key.add(mode.ptr()) && key.add(options.ptr());
  if (has_key) {
    if (const auto found = plans->find(key.bytes()); found != plans->end()) return found->second;
  }
  FillReader fills(reinterpret_cast<PyArray_Descr*>(dtype.ptr()));
  const std::optional<Spec> spec =
      read_numpy_spec(fills, layout, pad_width, mode, options, Writes::halo);
  if (!spec) return std::nullopt;
  Plan plan = halo_plan(layout, *spec);
  if (has_key) {
    if (plans->size() >= 256) plans->clear();
    plans->emplace(key.bytes(), plan);
  }
  return plan;
}

bool fill_halo(nb::handle object, nb::handle pad_width, nb::handle mode, nb::handle options) {
  return as_operation(Operation::halo, [&] {
    PyArrayObject* array = writeable(object);
    void* const data = PyArray_DATA(array);
    const std::optional<Plan> plan = recent_or_read(array, pad_width, mode, options);
    if (!plan) return false;
    std::optional<ReleasedGil> released;
    if (PyArray_NBYTES(array) >= smallest_without_gil) released.emplace();
    plan->run({.output = data});
    return true;
  });
}

nb::list halo_sides(nb::handle object, nb::handle pad_width, nb::handle mode, nb::handle options) {
  return as_operation(Operation::halo, [&] {
    const Layout layout = read_layout(writeable(object));
    const Spec spec =
        read_spec(layout.shape.size(), pad_width, mode, options, [](Side&, nb::handle) {});
    check_halo(layout.shape, spec);
    check_separate_elements("the array", layout);
    nb::list sides;
    for (const auto& [before, after] : spec.axes) {
      for (const Side* side : {&before, &after}) {
        sides.append(nb::make_tuple(side->width, to_string(side->mode), is_computing(side->mode)));
      }
    }
    return sides;
  });
}

}  // namespace

void define_halo(nb::module_& module) {
  const auto define = [&](const char* name, auto function, const char* signature, const char* doc) {
    module.def(name, function, nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(),
               nb::sig(signature), doc);
  };
#define PARAMETERS \
  "(array: object, pad_width: object, mode: object, options: dict[str, typing.Any], /) -> "
  define("fill_halo", fill_halo, "def fill_halo" PARAMETERS "bool",
         "Return False, with nothing written, if the kernels cannot take the call.");
  define("halo_sides", halo_sides, "def halo_sides" PARAMETERS "list[tuple[int, str, bool]]",
         "Check the same call, and return each side's width, mode and whether that computes.");
}

}  // namespace ndpad::python
