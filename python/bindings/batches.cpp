// The parts of ndpad.stack and ndpad.concatenate that take time for each item.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "arguments.hpp"
#include "arrays.hpp"
#include "bound_join.hpp"
#include "described.hpp"
#include "items.hpp"
#include "module.hpp"
#include "rules/modes.hpp"
#include "rules_text.hpp"

namespace ndpad::python {
namespace {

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
  module.def(
      "concatenated_shape",
      [](const BoundItems& read, std::size_t axis) {
        const Dims shape = concatenated_shape(*read.items, axis);
        return to_numbers(shape);
      },
      "items"_a, "axis"_a);

  nb::class_<BoundJoin>(module, "Join")
      .def(
          "__init__",
          [](BoundJoin* self, const BoundItems& read, std::size_t axis, const Padding& padding,
             nb::handle order) {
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
            Strided layout{to_numbers(shape), {}};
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
      .def("run", &BoundJoin::run, "address"_a, "out"_a.none(), "threads"_a = 0, "openmp"_a = 0,
           "may_be_file"_a = true)
      .def("launch", &BoundJoin::launch, "address"_a, "out"_a.none(), "device"_a, "stream"_a);
  define_slots(module);
}

}  // namespace ndpad::python
