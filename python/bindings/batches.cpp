#include "batches.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "api/batch.hpp"
#include "arguments.hpp"
#include "arrays.hpp"
#include "bound_plan.hpp"
#include "exchange.hpp"
#include "plans.hpp"
#include "rules/modes.hpp"
#include "rules_text.hpp"

namespace ndpad::python {
namespace {

using Numbers = std::vector<std::int64_t>;
using Strided = std::pair<Numbers, Numbers>;

// These three hold addresses alone. The caller keeps the arrays alive.
struct BoundItems {
  std::shared_ptr<Items> items = std::make_shared<Items>();
  bool requires_grad = false;
};

struct BoundSlots {
  std::shared_ptr<const Items> items;
  std::shared_ptr<const Slots> slots;
};

struct BoundJoin {
  BoundSlots kept;
  Join join;

  // `out` is the layout of memory that is not new.
  [[nodiscard]] View checked(std::uintptr_t address, const std::optional<Strided>& out) const {
    if (!out) return {pointer(address), join.layout()};
    View view{pointer(address), {join.layout().dtype, Dims(out->first), Dims(out->second)}};
    join.check(view);
    return view;
  }

  void run(std::uintptr_t address, const std::optional<Strided>& out, int threads,
           std::uintptr_t openmp) const {
    const View view = checked(address, out);
    const std::int64_t bytes = dense_bytes(view.layout.shape, view.layout.dtype.size);
    std::optional<ReleasedGil> released;
    if (bytes >= bytes_worth_releasing_gil) released.emplace();
    if (!out && threads != 0) cpu::prefer_huge_pages(view.data, static_cast<std::size_t>(bytes));
    const cpu::HostScope host({threads, reinterpret_cast<cpu::OpenMpParallel>(pointer(openmp))});
    join.run(view);
  }

  void launch(std::uintptr_t address, const std::optional<Strided>& out, int device,
              std::uintptr_t stream) const {
    const View view = checked(address, out);
    const ReleasedGil released;
    join.run(view, cuda::Stream{device, pointer(stream)});
  }
};

// The readers return nothing unless all the arrays are plain memory of one dtype, rank and device.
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

// The first tensor is known to be plain, and to have this type.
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

BoundSlots place(const std::shared_ptr<const Items>& items, const Stacking& stacking) {
  return {items, std::make_shared<const Slots>(*items, stacking)};
}

BoundJoin join_slots(const BoundSlots& self, std::string_view rules) {
  const Items& items = *self.items;
  return {self, {items, *self.slots, read_rules(rules, Numbers(2 * items.rank()), items.dtype())}};
}

// A stack of one true cell, spread to each item's sizes.
BoundJoin join_mask(const BoundSlots& self, const std::vector<std::size_t>& axes,
                    std::uintptr_t cell) {
  const Slots& slots = *self.slots;
  Stacking stacking{.crop = true};
  Layout layout{dtype_of<bool>(), {}, {}};
  for (const std::size_t axis : axes) {
    if (axis >= self.items->rank()) fail(Fault::value, "the items have no axis ", axis);
    stacking.shape.push_back(slots.slot_shape()[axis]);
    stacking.align.push_back(slots.align(axis));
    stacking.axis += axis < slots.batch_axis();
    layout.strides.push_back(0);
  }
  layout.shape = stacking.shape;
  const auto cells = std::make_shared<Items>();
  for (std::size_t item = 0; item < self.items->count(); ++item) {
    for (std::size_t i = 0; i < axes.size(); ++i) layout.shape[i] = slots.size(item, axes[i]);
    cells->add(pointer(cell), layout);
  }
  const BoundSlots placed = place(cells, stacking);
  return {placed, {*cells, *placed.slots, stacking_borders(stacking, axes.size())}};
}

// What each item keeps of each axis.
nb::object kept_sizes(const BoundSlots& self) {
  const auto count = static_cast<npy_intp>(self.items->count());
  const std::array shape{count, static_cast<npy_intp>(self.items->rank())};
  nb::object result = owned(PyArray_SimpleNew(2, shape.data(), NPY_INT64));
  auto* next = static_cast<std::int64_t*>(PyArray_DATA(as_array(result)));
  for (npy_intp item = 0; item < count; ++item) {
    for (npy_intp axis = 0; axis < shape[1]; ++axis) {
      *next++ = std::min(self.slots->size(item, axis), self.slots->slot_shape()[axis]);
    }
  }
  return result;
}

// All of a usual call of pad_sequence, whose steps through Python take longer than a small batch.
struct Sequences {
  const ExchangeApi* api;
  nb::tuple classes;
  std::uintptr_t openmp;
  std::int64_t most_bytes;
  Stacking stacking;

  // None for a call that needs more: a gradient, a cast, a broadcast or recycled memory.
  [[nodiscard]] nb::object run(const nb::tuple& tensors, int threads) const {
    const DType dtype = stacking.value.dtype();
    const std::optional<BoundItems> read = read_tensors(tensors, dtype, api, classes);
    if (!read || read->requires_grad || read->items->rank() == 0) return nb::none();
    const Items& items = *read->items;
    for (std::size_t item = 1; item < items.count(); ++item) {
      if (!std::ranges::equal(items.shape(item).subspan(1), items.shape(0).subspan(1))) {
        return nb::none();
      }
    }
    const Slots slots(items, stacking);
    const BoundJoin bound{{}, {items, slots, stacking_borders(stacking, items.rank())}};
    const Dims& shape = bound.join.layout().shape;
    if (dense_bytes(shape, dtype.size) >= most_bytes) return nb::none();

    static PyObject* const allocate = PyUnicode_InternFromString("new_empty");
    const nb::object sizes = nb::cast(Numbers(shape.begin(), shape.end()));
    nb::object result = owned(PyObject_CallMethodOneArg(tensors[0].ptr(), allocate, sizes.ptr()));
    dltensor output;
    if (api->view(result.ptr(), &output) != 0) nb::raise_python_error();
    const auto [device_type, device] = output.device;
    if (device_type == nb::device::cpu::value) {
      bound.run(address_of(output), {}, threads, openmp);
      return result;
    }
    void* stream = nullptr;
    if (api->current_stream(device_type, device, &stream) != 0) nb::raise_python_error();
    bound.launch(address_of(output), {}, device, reinterpret_cast<std::uintptr_t>(stream));
    return result;
  }
};

void define_sequences(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Sequences>(module, "Sequences")
      .def(
          "__init__",
          [](Sequences* self, nb::handle exchange, nb::handle classes, std::uintptr_t openmp,
             std::int64_t most_bytes, NamedType type, const nb::bytes& cell, std::size_t axis,
             std::string_view align) {
            const DType dtype = find_dtype(type);
            if (std::ssize(cell) != dtype.size) throw nb::value_error("the cell has another size");
            new (self) Sequences{
                read_exchange(exchange),
                nb::tuple(classes),
                openmp,
                most_bytes,
                {.align = {parse_align(align)}, .axis = axis, .value = {dtype, cell.data()}}};
          },
          "exchange"_a.none(), "classes"_a, "openmp"_a, "most_bytes"_a, "dtype"_a, "cell"_a,
          "axis"_a, "align"_a)
      .def("run", &Sequences::run,
           nb::sig("def run(self, tensors: object, threads: int, /) -> typing.Any"));
}

void define_slots(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<BoundSlots>(module, "Slots")
      .def(
          "__init__",
          [](BoundSlots* self, const BoundItems& read, std::size_t axis, const Numbers& shape,
             const Numbers& multiple, const std::vector<std::string_view>& align, bool crop) {
            Stacking stacking{Dims(shape), Dims(multiple), {}, crop, axis};
            for (const std::string_view name : align) stacking.align.push_back(parse_align(name));
            new (self) BoundSlots(place(read.items, stacking));
          },
          "items"_a, "axis"_a, "shape"_a, "multiple"_a, "align"_a, "crop"_a)
      .def("padded_sides",
           [](const BoundSlots& self) {
             nb::list sides;
             for (std::size_t axis = 0; axis < self.items->rank(); ++axis) {
               const auto [before, after] = self.slots->widest(axis);
               sides.append(nb::make_tuple(int{before > 0}, int{after > 0}));
             }
             return nb::typed<nb::list, std::pair<int, int>>(sides);
           })
      .def("widths",
           [](const BoundSlots& self) {
             std::vector<Numbers> all(self.items->count());
             for (std::size_t item = 0; item < all.size(); ++item) {
               for (std::size_t axis = 0; axis < self.items->rank(); ++axis) {
                 const auto [before, after] = self.slots->widths(item, axis);
                 all[item].insert(all[item].end(), {before, after});
               }
             }
             return all;
           })
      .def("kept_sizes", kept_sizes, nb::sig("def kept_sizes(self) -> typing.Any"))
      .def("join", join_slots, "rules"_a)
      .def("join_mask", join_mask, "axes"_a, "cell"_a);
}

}  // namespace

void define_batches(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<BoundItems>(module, "Items").def_ro("requires_grad", &BoundItems::requires_grad);
  module.def("numpy_items", numpy_items, "arrays"_a,
             nb::sig("def numpy_items(arrays: object) -> Items | None"));
  module.def("tensor_items", tensor_items, "tensors"_a, "dtype"_a, "exchange"_a.none(), "classes"_a,
             nb::sig("def tensor_items(tensors: object, dtype: tuple[str, int], exchange: object, "
                     "classes: object) -> Items | None"));
  module.def("described_items", described_items, "dtype"_a, "arrays"_a);
  module.def(
      "concatenated_shape",
      [](const BoundItems& read, std::size_t axis) {
        const Dims shape = concatenated_shape(*read.items, axis);
        return Numbers(shape.begin(), shape.end());
      },
      "items"_a, "axis"_a);

  nb::class_<BoundJoin>(module, "Join")
      .def(
          "__init__",
          [](BoundJoin* self, const BoundItems& read, std::size_t axis,
             const std::pair<Numbers, std::string_view>& padding, nb::handle order) {
            const Items& items = *read.items;
            const Spec spec = read_rules(padding.second, padding.first, items.dtype());
            const Order parsed = read_order(order, items.layout(largest_item(items, axis)));
            new (self) BoundJoin{{read.items, nullptr}, {items, axis, spec, parsed}};
          },
          "items"_a, "axis"_a, "padding"_a, "order"_a.none())
      .def_prop_ro("is_one_pass", [](const BoundJoin& self) { return self.join.is_one_pass(); })
      .def_prop_ro("only_fills",
                   [](const BoundJoin& self) { return !any_side(self.join.spec(), reads_input); })
      .def(
          "layout",
          [](const BoundJoin& self, std::int64_t unit) {
            const auto& [dtype, shape, strides] = self.join.layout();
            Strided layout{{shape.begin(), shape.end()}, {}};
            for (const std::int64_t stride : strides) layout.second.push_back(stride / unit);
            return layout;
          },
          "unit"_a, "Return the shape of a new result, and its strides in units of so many bytes.")
      .def(
          "into_numpy",
          [](const BoundJoin& self, nb::handle dtype) {
            if (!PyArray_DescrCheck(dtype.ptr())) throw nb::type_error("that is not a dtype");
            nb::object result =
                new_array(reinterpret_cast<PyArray_Descr*>(dtype.ptr()), self.join.layout());
            self.run(reinterpret_cast<std::uintptr_t>(PyArray_DATA(as_array(result))), {}, 0, 0);
            return result;
          },
          "dtype"_a, nb::sig("def into_numpy(self, dtype: object) -> typing.Any"))
      .def("run", &BoundJoin::run, "address"_a, "out"_a.none(), "threads"_a = 0, "openmp"_a = 0)
      .def("launch", &BoundJoin::launch, "address"_a, "out"_a.none(), "device"_a, "stream"_a);
  define_slots(module);
  define_sequences(module);
}

}  // namespace ndpad::python
