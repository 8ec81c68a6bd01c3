// All of a usual call of pad_sequence, whose steps through Python take longer than a small batch.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bound_join.hpp"
#include "items.hpp"
#include "module.hpp"

namespace ndpad::python {
namespace {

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
    const nb::object sizes = nb::cast(to_numbers(shape));
    nb::object result = owned(PyObject_CallMethodOneArg(tensors[0].ptr(), allocate, sizes.ptr()));
    const dltensor output = api->view_of(result);
    if (is_on_cpu(output)) {
      bound.run(address_of(output), {}, threads, openmp);
    } else {
      bound.launch(address_of(output), {}, output.device.device_id, api->stream_of(output));
    }
    return result;
  }
};

}  // namespace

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

}  // namespace ndpad::python
