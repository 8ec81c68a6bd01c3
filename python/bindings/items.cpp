#include "items.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "described.hpp"
#include "module.hpp"
#include "rules/shape.hpp"

namespace ndpad::python {
namespace {

// Nothing unless all are plain arrays of numbers, of one dtype and rank.
std::optional<BoundItems> numpy_items(const nb::tuple& arrays) {
  BoundItems read;
  for (const nb::handle each : arrays) {
    if (!PyArray_CheckExact(each.ptr())) return std::nullopt;
    const Layout layout = read_layout(as_array(each));
    const Items& items = *read.items;
    if (layout.dtype.kind == Kind::opaque ||
        (items.count() > 0 &&
         (layout.dtype != items.dtype() || layout.shape.size() != items.rank()))) {
      return std::nullopt;
    }
    read.items->add(PyArray_DATA(as_array(each)), layout);
  }
  return read;
}

std::optional<BoundItems> tensor_items(const nb::tuple& tensors, NamedType type,
                                       nb::handle exchange, const nb::tuple& classes) {
  return read_tensors(tensors, find_dtype(type), read_exchange(exchange), classes);
}

BoundItems described_items(
    NamedType type, const std::vector<std::tuple<std::uintptr_t, Numbers, Numbers>>& arrays) {
  BoundItems read;
  const DType dtype = find_dtype(type);
  for (const auto& [address, shape, strides] : arrays) {
    read.items->add(pointer(address), {dtype, Dims(shape), Dims(strides)});
  }
  return read;
}

}  // namespace

std::optional<BoundItems> read_tensors(const nb::tuple& tensors, DType dtype,
                                       const ExchangeApi* api, const nb::tuple& classes) {
  if (api == nullptr) return std::nullopt;
  // PyTorch gives no other types a gradient, or a sign or conjugation that waits to be applied.
  const bool is_inexact = dtype.kind >= Kind::floating;
  static PyObject* const requires_grad = PyUnicode_InternFromString("requires_grad");
  static PyObject* const is_neg = PyUnicode_InternFromString("is_neg");
  static PyObject* const is_conj = PyUnicode_InternFromString("is_conj");
  const auto answers_yes = [](nb::handle tensor, PyObject* method) {
    return owned(PyObject_CallMethodNoArgs(tensor.ptr(), method)).ptr() == Py_True;
  };

  BoundItems read;
  dltensor first;
  for (const nb::handle tensor : tensors) {
    if (!tensor.type().is(classes[0]) && !tensor.type().is(classes[1])) return std::nullopt;
    if (is_inexact) {
      const bool may_be_conjugate = dtype.kind >= Kind::complex;
      if (answers_yes(tensor, is_neg) || (may_be_conjugate && answers_yes(tensor, is_conj))) {
        return std::nullopt;
      }
      read.requires_grad |= owned(PyObject_GetAttr(tensor.ptr(), requires_grad)).ptr() == Py_True;
    }
    dltensor view;
    if (api->view(tensor.ptr(), &view) != 0) {
      PyErr_Clear();  // It is not dense, or DLPack has no name for its dtype.
      return std::nullopt;
    }
    if (read.items->count() == 0) first = view;
    if (view.dtype != first.dtype || view.ndim != first.ndim || view.ndim > int{max_rank} ||
        view.device.device_type != first.device.device_type ||
        view.device.device_id != first.device.device_id) {
      return std::nullopt;
    }
    const auto rank = static_cast<std::size_t>(view.ndim);
    Layout layout{dtype, Dims(std::span(view.shape, rank)), Dims(std::span(view.strides, rank))};
    for (std::int64_t& stride : layout.strides) stride *= dtype.size;
    if (view.data == nullptr && dense_bytes(layout.shape, 1) != 0) return std::nullopt;
    read.items->add(pointer(address_of(view)), layout);
  }
  return read;
}

void define_items(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<BoundItems>(module, "Items").def_ro("requires_grad", &BoundItems::requires_grad);
  module.def("numpy_items", numpy_items, "arrays"_a,
             nb::sig("def numpy_items(arrays: object) -> Items | None"));
  module.def("tensor_items", tensor_items, "tensors"_a, "dtype"_a, "exchange"_a.none(), "classes"_a,
             nb::sig("def tensor_items(tensors: object, dtype: tuple[str, int], exchange: object, "
                     "classes: object) -> Items | None"));
  module.def("described_items", described_items, "dtype"_a, "arrays"_a);
}

}  // namespace ndpad::python
