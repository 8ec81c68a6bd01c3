// The core for arrays that are not NumPy's. Their fronts describe the memory, and allocate it.
// ndpad/_calls/padding.py names the arguments.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "arguments.hpp"
#include "arrays.hpp"
#include "bound_plan.hpp"
#include "described.hpp"
#include "fills.hpp"
#include "module.hpp"
#include "plan/layout.hpp"
#include "plan/request.hpp"
#include "rules/fail.hpp"
#include "rules/shape.hpp"
#include "rules_text.hpp"

namespace ndpad::python {
namespace {

nb::tuple as_tuple(const Dims& dims) { return nb::tuple(nb::cast(to_numbers(dims))); }

// Ramps promote as NumPy's do, and bfloat16 as float16 does.
nb::object numpy_twin(DType dtype) {
  const std::string name = dtype.kind == Kind::bfloat   ? "float16"
                           : dtype.kind == Kind::opaque ? "float64"
                                                        : to_string(dtype);
  return nb::module_::import_("numpy").attr("dtype")(name);
}

std::pair<nb::tuple, std::string> read_padding(std::string_view operation_name, NamedType type,
                                               std::size_t rank, nb::handle pad_width,
                                               nb::handle mode, const nb::dict& options,
                                               nb::handle is_symbol, nb::handle to_bytes) {
  const Operation operation = read_operation(operation_name);
  return as_operation(operation, [&] {
    if (rank > max_rank) fail(Fault::value, "an array can have at most 64 axes, not ", rank);
    const DType dtype = find_dtype(type);
    const nb::object twin = numpy_twin(dtype);
    FillReader fills(reinterpret_cast<PyArray_Descr*>(twin.ptr()));
    const auto read_value = [&](Side& side, nb::handle value) {
      if (operation == Operation::adjoint) return refuse_trainable(value);
      side.value = fills.read(value);
      if (dtype.kind != Kind::opaque) return;
      const auto bytes = nb::cast<nb::bytes>(to_bytes(value));
      if (std::ssize(bytes) != dtype.size) fail(Fault::type, "cannot convert ", shown(value));
      side.value = {dtype, bytes.data()};
    };
    Symbols symbols(is_symbol);
    Spec spec = read_spec(rank, pad_width, mode, options, read_value, &symbols);
    check_dtype(dtype, spec);
    if (operation != Operation::adjoint) fills.apply_ramp_precision(options, spec);
    nb::list widths;
    for (const auto& [before, after] : spec.axes) {
      widths.append(symbols.width(before));
      widths.append(symbols.width(after));
    }
    return std::pair(nb::tuple(widths), write_rules(spec, dtype));
  });
}

// Calls use(request). `result` is the name of an order, or the layout of `out`.
template <class Use>
auto with_request(std::string_view operation_name, NamedType type, const Strided& input,
                  const Padding& padding, const std::variant<nb::str, Strided>& result,
                  const std::optional<Strided>& primal, bool cuda, Use use) {
  const Operation operation = read_operation(operation_name);
  return as_operation(operation, [&] {
    if (primal.has_value() != (operation == Operation::vjp)) {
      fail(Fault::type, "the array that was padded goes with pad_vjp alone");
    }
    const DType dtype = find_dtype(type);
    const Layout source = to_layout(dtype, input);
    const Layout padded = to_layout(dtype, primal.value_or(input));
    const Strided* out = std::get_if<Strided>(&result);
    const Layout target = to_layout(dtype, out == nullptr ? input : *out);
    return use(Request{operation, source, read_rules(padding.second, padding.first, dtype),
                       out == nullptr ? Destination(read_order(std::get<nb::str>(result), padded))
                                      : Destination(target),
                       cuda ? Device::cuda : Device::cpu, primal ? &padded : nullptr});
  });
}

}  // namespace

void define_plans(nb::module_& module) {
  using namespace nb::literals;
  using Result = std::variant<nb::str, Strided>;
  using Primal = std::optional<Strided>;

  module.def("read_padding", read_padding, "operation"_a, "dtype"_a, "rank"_a, "pad_width"_a.none(),
             "mode"_a.none(), "options"_a, "is_symbol"_a.none(), "to_bytes"_a.none(),
             nb::sig("def read_padding(operation: str, dtype: tuple[str, int], rank: int, "
                     "pad_width: object, mode: object, options: dict[str, typing.Any], "
                     "is_symbol: object, to_bytes: object) -> tuple[tuple[typing.Any, ...], str]"));

  module.def(
      "result_layout",
      [](std::string_view operation, NamedType dtype, const Strided& input, const Padding& padding,
         const Result& result, const Primal& primal) {
        const Layout layout =
            with_request(operation, dtype, input, padding, result, primal, false, checked_output);
        return Strided(to_numbers(layout.shape), to_numbers(layout.strides));
      },
      "operation"_a, "dtype"_a, "input"_a, "padding"_a, "result"_a, "primal"_a = nb::none());

  module.def(
      "result_axes",
      [](const Strided& input, std::int64_t element_size, nb::handle order) {
        const Layout layout = to_layout({Kind::opaque, element_size}, input);
        extent_of(layout);
        return to_numbers(result_axes(layout, read_order(order, layout)));
      },
      "input"_a, "element_size"_a, "order"_a.none());

  nb::class_<BoundPlan>(module, "Plan")
      .def(
          "__init__",
          [](BoundPlan* self, std::string_view operation, NamedType dtype, const Strided& input,
             const Padding& padding, const Result& result, const Primal& primal, bool cuda) {
            with_request(operation, dtype, input, padding, result, primal, cuda,
                         [self](const Request& request) { new (self) BoundPlan(request); });
          },
          "operation"_a, "dtype"_a, "input"_a, "padding"_a, "result"_a, "primal"_a = nb::none(),
          "cuda"_a = false)
      .def_prop_ro(
          "shape", [](const BoundPlan& self) { return as_tuple(self.plan.output_layout().shape); },
          nb::sig("def shape(self, /) -> tuple[int, ...]"))
      .def_prop_ro(
          "strides",
          [](const BoundPlan& self) { return as_tuple(self.plan.output_layout().strides); },
          nb::sig("def strides(self, /) -> tuple[int, ...]"))
      .def_prop_ro("scratch_bytes", [](const BoundPlan& self) { return self.plan.scratch_bytes(); })
      .def("run", &BoundPlan::run, "input"_a, "output"_a, "primal"_a = 0, "threads"_a = 0,
           "openmp"_a = 0, "is_new"_a = false)
      .def("check_aliases", &BoundPlan::check_aliases, "input"_a, "output"_a, "primal"_a = 0)
      .def("launch", &BoundPlan::launch, "input"_a, "output"_a, "primal"_a, "scratch"_a, "device"_a,
           "stream"_a);
}

}  // namespace ndpad::python
