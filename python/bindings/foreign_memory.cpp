#include "foreign_memory.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "module.hpp"
#include "rules.hpp"

namespace ndpad::python {
namespace {

// A call as the user wrote it.
nb::object call(const ForeignMemory& self, std::string_view name, nb::handle array,
                nb::handle primal, nb::handle pad_width, nb::handle mode, nb::handle options,
                nb::handle out, nb::handle order) {
  Operands operands;
  if (!operands.read(self, array, primal, out) || operands.need_gradient()) return declined();
  const Operation operation = read_operation(name);
  const Arguments given{pad_width, mode, options, order};
  PlanKey key(PlanKey::Source::arguments);
  // Two frameworks can convert a fill to the same small float differently.
  key.add(reinterpret_cast<std::uintptr_t>(&self));
  given.add_to(key);
  const auto planner = [&] {
    const Layout& layout = operands.input.layout;
    const auto to_bytes = [&](nb::handle value) {
      return self.access().attr("fill_bytes")(array, value);
    };
    return operands.plan(
        operation,
        read_foreign_spec(operation, layout.dtype, layout.shape.size(), given, std::ref(to_bytes)),
        order);
  };
  return execute(operation, self, operands, key, std::ref(planner));
}

// A call that has been parsed.
nb::object run(const ForeignMemory& self, std::string_view name, nb::handle array,
               nb::handle widths, nb::handle rules, nb::handle order, nb::handle primal,
               nb::handle out) {
  Operands operands;
  if (!operands.read(self, array, primal, out) || operands.need_gradient()) return declined();
  const Operation operation = read_operation(name);
  const bool is_text = PyUnicode_Check(rules.ptr());
  PlanKey key(is_text ? PlanKey::Source::stored_rules : PlanKey::Source::rules);
  if (is_text) {
    add_argument(key, rules);
  } else {
    key.add(nb::cast<const Rules&>(rules).spec());
  }
  add_argument(key, widths);
  add_argument(key, order);
  const auto planner = [&] {
    return self.plan(operation, operands, read_padding(widths, rules, operands.input.layout.dtype),
                     order);
  };
  return execute(operation, self, operands, key, std::ref(planner));
}

bool reaches(const ForeignMemory& self, nb::handle array) {
  Operand operand;
  return !self.is_watched() && self.view(array, operand);
}

}  // namespace

nb::object to_tuple(const Dims& numbers, std::int64_t unit) {
  nb::object tuple = owned(PyTuple_New(std::ssize(numbers)));
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(numbers[i] / unit).release().ptr());
  }
  return tuple;
}

bool ForeignMemory::view(nb::handle array, Operand& operand) const {
  using Description = std::tuple<std::uintptr_t, NamedType, Strided, std::optional<int>>;
  const nb::object described = access_.attr("describe")(array);
  if (described.is_none()) return false;
  const auto [address, type, strided, gpu] = nb::cast<Description>(described);
  if (strided.first.size() > max_rank) return false;
  operand = {array, pointer(address), to_layout(find_dtype(type), strided),
             std::hash<std::string_view>()(type.first), gpu};
  return true;
}

std::pair<nb::object, void*> ForeignMemory::allocate(const Operand& like, const Layout& layout,
                                                     bool repeats) const {
  const auto [result, address] = nb::cast<std::pair<nb::object, std::uintptr_t>>(access_.attr(
      "allocate")(like.array, to_tuple(layout.shape), to_tuple(layout.strides), repeats));
  return {result, pointer(address)};
}

cuda::Stream ForeignMemory::stream(int gpu) const {
  return {gpu, pointer(nb::cast<std::uintptr_t>(access_.attr("stream")(gpu)))};
}

void define_foreign_memory(nb::module_& module) {
  auto memory = nb::class_<ForeignMemory>(
                    module, "Memory",
                    "Runs the kernels on a framework's arrays. A method returns NotImplemented, "
                    "with nothing written, for arrays that they cannot take as they are.")
                    .def(nb::init<nb::handle>(), nb::arg("access"));
  define(memory, "call", call,
         "def call(self, operation: str, array: object, primal: object, pad_width: object, mode: "
         "object, options: dict[str, typing.Any], out: object, order: object, /) -> typing.Any");
  define(memory, "run", run,
         "def run(self, operation: str, array: object, widths: collections.abc.Sequence[int], "
         "rules: Rules | str, order: str, primal: object, out: object, /) -> typing.Any");
  module.def(
      "address_of",
      [](nb::handle array) {
        if (!PyArray_Check(array.ptr())) throw nb::type_error("that is not a NumPy array");
        return reinterpret_cast<std::uintptr_t>(PyArray_DATA(as_array(array)));
      },
      nb::arg("array"), "Quicker than a NumPy array's own ways to tell it.");
  define(memory, "reaches", reaches, "def reaches(self, array: object, /) -> bool");
}

}  // namespace ndpad::python
