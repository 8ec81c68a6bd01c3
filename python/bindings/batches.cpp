// The parts of ndpad.stack and ndpad.concatenate that take time for each item.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "foreign_memory.hpp"
#include "items.hpp"
#include "module.hpp"
#include "rules.hpp"
#include "rules/modes.hpp"

namespace ndpad::python {
namespace {

struct BoundSlots {
  BoundSlots(BoundItems given, const nb::tuple& goal)
      : read(std::move(given)),
        slots(std::make_shared<const Slots>(read_slots(*read.items, goal))) {}

  BoundItems read;
  std::shared_ptr<const Slots> slots;
};

// A Join, with the items and the slots that it refers to.
struct BoundJoin {
  BoundItems read;
  std::shared_ptr<const Slots> slots;
  Join join;
};

std::optional<BoundItems> numpy_items(const nb::tuple& arrays) {
  const auto is_no_subclass = [](nb::handle each) { return PyArray_CheckExact(each.ptr()); };
  if (!std::all_of(arrays.begin(), arrays.end(), is_no_subclass)) return std::nullopt;
  std::optional<BoundItems> read = read_items(numpy_memory(), arrays);
  return read && read->items->dtype().kind != Kind::opaque ? read : std::nullopt;
}

BoundItems shapes_as_items(const std::vector<Numbers>& shapes) {
  BoundItems read{nullptr, nb::none()};
  for (const Numbers& shape : shapes) {
    read.items->add(nullptr, to_layout(dtype_of<bool>(), {shape, Numbers(shape.size())}));
  }
  return read;
}

nb::object run(const BoundJoin& self, nb::handle out) {
  if (self.read.memory == nullptr) throw nb::type_error("these items have no memory");
  const Memory& memory = *self.read.memory;
  if (out.is_none()) return execute(self.join, memory, self.read.first, nullptr);
  Operand target;
  if (!memory.view(out, target) || !target.is_like(self.read.first) || target.needs_gradient) {
    return declined();
  }
  return execute(self.join, memory, self.read.first, &target);
}

// A stack of `cell`, an array of one true value, broadcast to each item's sizes.
nb::object mask(const BoundSlots& self, const std::vector<std::size_t>& axes, nb::handle cell) {
  const Slots& slots = *self.slots;
  Operand one;
  if (self.read.memory == nullptr || !self.read.memory->view(cell, one)) {
    throw nb::type_error("the cell is out of reach");
  }
  Stacking stacking{.crop = true};
  std::vector<AxisCut> cuts;
  Layout layout{dtype_of<bool>(), {}, {}};
  for (const std::size_t axis : axes) {
    if (axis >= self.read.items->rank()) fail(Fault::value, "the items have no axis ", axis);
    stacking.shape.push_back(slots.slot_shape()[axis]);
    stacking.align.push_back(slots.align(axis));
    cuts.push_back({.keep = slots.keep(axis)});
    stacking.axis += axis < slots.batch_axis();
    layout.strides.push_back(0);
  }
  layout.shape = stacking.shape;
  Items cells;
  for (std::size_t item = 0; item < self.read.items->count(); ++item) {
    for (std::size_t i = 0; i < axes.size(); ++i) layout.shape[i] = slots.size(item, axes[i]);
    cells.add(one.data, layout);
  }
  const Slots placed(cells, stacking, cuts);
  return execute({cells, placed, stacking_borders(stacking, axes.size())}, *self.read.memory, one,
                 nullptr);
}

// What each item keeps of each axis.
nb::object kept_sizes(const BoundSlots& self) {
  const auto count = static_cast<npy_intp>(self.read.items->count());
  const std::array shape{count, static_cast<npy_intp>(self.read.items->rank())};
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
      .def(nb::init<BoundItems, const nb::tuple&>(), "items"_a, "goal"_a,
           nb::sig("def __init__(self, items: Items, goal: tuple[typing.Any, ...]) -> None"))
      .def_prop_ro("batch_shape",
                   [](const BoundSlots& self) { return to_numbers(self.slots->batch_shape()); })
      .def_prop_ro("axis", [](const BoundSlots& self) { return self.slots->batch_axis(); })
      .def("padded_sides",
           [](const BoundSlots& self) {
             nb::list sides;
             for (std::size_t axis = 0; axis < self.read.items->rank(); ++axis) {
               const auto [before, after] = self.slots->widest(axis);
               sides.append(nb::make_tuple(int{before > 0}, int{after > 0}));
             }
             return nb::typed<nb::list, std::pair<int, int>>(sides);
           })
      .def("widths",
           [](const BoundSlots& self) {
             std::vector<Numbers> all(self.read.items->count());
             for (std::size_t item = 0; item < all.size(); ++item) {
               for (std::size_t axis = 0; axis < self.read.items->rank(); ++axis) {
                 const auto [before, after] = self.slots->widths(item, axis);
                 all[item].insert(all[item].end(), {before, after});
               }
             }
             return all;
           })
      .def("kept_sizes", kept_sizes, nb::sig("def kept_sizes(self) -> typing.Any"))
      .def(
          "join",
          [](const BoundSlots& self, const Rules& rules) {
            return BoundJoin{self.read, self.slots, {*self.read.items, *self.slots, rules.spec()}};
          },
          "rules"_a)
      .def("mask", mask, "axes"_a, "cell"_a,
           nb::sig("def mask(self, axes: list[int], cell: object) -> typing.Any"));
}

}  // namespace

std::optional<BoundItems> read_items(const Memory& memory, const nb::tuple& arrays) {
  if (arrays.empty() || memory.is_watched()) return std::nullopt;
  std::optional<BoundItems> read(BoundItems{&memory, arrays});
  Operand later;
  for (const nb::handle array : arrays) {
    Operand& item = read->items->count() == 0 ? read->first : later;
    if (!memory.view(array, item) || !item.is_like(read->first) ||
        item.layout.shape.size() != read->first.layout.shape.size()) {
      return std::nullopt;
    }
    read->need_gradient |= item.needs_gradient;
    read->items->add(item.data, item.layout);
  }
  return read;
}

void define_batches(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<BoundItems>(module, "Items").def_ro("need_gradient", &BoundItems::need_gradient);
  module.def("numpy_items", numpy_items, "arrays"_a,
             nb::sig("def numpy_items(arrays: object) -> Items | None"));
  module.def(
      "foreign_items",
      [](const ForeignMemory& memory, const nb::tuple& arrays) {
        return read_items(memory, arrays);
      },
      "memory"_a, "arrays"_a,
      nb::sig("def foreign_items(memory: Memory, arrays: object) -> Items | None"));
  module.def("shapes_as_items", shapes_as_items, "shapes"_a);
  module.def(
      "concatenated_shape",
      [](const BoundItems& read, std::size_t axis) {
        return to_numbers(concatenated_shape(*read.items, axis));
      },
      "items"_a, "axis"_a);

  nb::class_<BoundJoin>(module, "Join")
      .def(
          "__init__",
          [](BoundJoin* self, const BoundItems& read, std::size_t axis, nb::handle widths,
             const Rules& rules, nb::handle order) {
            const Items& items = *read.items;
            const Order parsed = read_order(order, items.layout(largest_item(items, axis)));
            new (self) BoundJoin{read, nullptr, {items, axis, rules.with_widths(widths), parsed}};
          },
          "items"_a, "axis"_a, "widths"_a, "rules"_a, "order"_a.none())
      .def_prop_ro("is_one_pass", [](const BoundJoin& self) { return self.join.is_one_pass(); })
      .def_prop_ro("only_fills",
                   [](const BoundJoin& self) { return !any_side(self.join.spec(), reads_input); })
      .def("run", run, "out"_a.none(), nb::sig("def run(self, out: object) -> typing.Any"),
           "Return NotImplemented if the kernels cannot write to ``out``.");
  define_slots(module);
}

}  // namespace ndpad::python
