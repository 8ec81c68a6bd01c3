// The calls of windows and add_windows, for the arrays of any framework.
#include "windows.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "by_axis.hpp"
#include "foreign_memory.hpp"
#include "module.hpp"
#include "rules.hpp"
#include "rules/windows.hpp"

namespace ndpad::python {
namespace {

Dims read_numbers(nb::handle values, const char* name) {
  Dims numbers;
  for (const nb::handle value : values) numbers.push_back(read_integer(value, name));
  return numbers;
}

std::optional<std::size_t> read_optional_axis(const char* name, nb::handle axis, std::size_t rank) {
  if (axis.is_none()) return std::nullopt;
  return read_axis(name, axis, rank);
}

// `count` is None if only `axes` tells it.
nb::tuple settle_axes(std::size_t rank, nb::handle count, nb::handle axes, nb::handle batch_axis,
                      nb::handle channel_axis) {
  Dims given;
  if (!axes.is_none()) {
    for (const nb::handle axis : listed(axes)) {
      given.push_back(static_cast<std::int64_t>(read_axis("axes", axis, rank)));
    }
  }
  const std::size_t wanted = count.is_none() ? given.size() : nb::cast<std::size_t>(count);
  if (!axes.is_none() && given.empty() && wanted > 0) {
    fail(Fault::value, "axes is (), but a window has ", wanted, " axes");
  }
  const auto batch = read_optional_axis("batch_axis", batch_axis, rank);
  const auto channels = read_optional_axis("channel_axis", channel_axis, rank);
  return nb::make_tuple(to_tuple(window_axes(rank, wanted, given, batch, channels)),
                        batch ? nb::cast(*batch) : nb::none());
}

// The modes and options, read as those of a pad of each side that a window can reach.
Spec read_borders(nb::handle axes, nb::handle mode, nb::handle options,
                  const std::function<Spec(const Arguments&)>& read_spec) {
  nb::dict widths;
  for (const nb::handle axis : axes) widths[axis] = 1;
  return read_spec({widths, mode, options});
}

Rules read_window_rules(NamedType type, std::size_t rank, nb::handle axes, nb::handle mode,
                        const nb::dict& options, nb::handle to_bytes) {
  const DType dtype = find_dtype(type);
  const Operation operation = to_bytes.is_none() ? Operation::adjoint : Operation::pad;
  return {read_borders(axes, mode, options,
                       [&](const Arguments& given) {
                         return read_foreign_spec(
                             operation, dtype, rank, given,
                             [&](nb::handle value) { return to_bytes(value); });
                       }),
          dtype};
}

// From a Windowing of ndpad/_calls/windows.py.
Windowing to_windowing(const nb::tuple& parsed) {
  const nb::handle batch_axis = parsed[3];
  return {.size = read_numbers(parsed[0], "size"),
          .axes = read_numbers(parsed[2], "axes"),
          .batch_axis = batch_axis.is_none() ? std::nullopt
                                             : std::optional(nb::cast<std::size_t>(batch_axis)),
          .step = read_numbers(parsed[1], "step"),
          .borders = nb::cast<const Rules&>(parsed[4]).spec()};
}

// Applies the rules that need no memory. With the values' shape, those of add_windows too.
nb::object check(NamedType type, const Numbers& shape, const Numbers& starts_shape,
                 const nb::tuple& parsed, nb::handle values_shape) {
  const Cuts cuts(Dims(shape), Dims(starts_shape), to_windowing(parsed));
  if (!values_shape.is_none()) {
    const DType dtype = find_dtype(type);
    check_addends(cuts, dtype, {dtype, read_numbers(values_shape, "shape"), {}}, nullptr);
  }
  return to_tuple(cuts.shape);
}

const Memory& memory_or_numpy(nb::handle memory) {
  if (memory.is_none()) return numpy_memory();
  return nb::cast<const ForeignMemory&>(memory);
}

// Starts and weights may also be NumPy's, beside an array on the CPU.
bool read_companion(const Memory& memory, nb::handle array, const Operand& like, Operand& operand) {
  const Memory& own = PyArray_Check(array.ptr()) ? numpy_memory() : memory;
  return own.view(array, operand) && operand.gpu == like.gpu && !operand.needs_gradient;
}

nb::object cut(nb::handle framework, nb::handle array, nb::handle starts, const nb::tuple& parsed,
               nb::handle out) {
  const Memory& memory = memory_or_numpy(framework);
  Operands operands;
  Operand positions;
  if (!operands.read(memory, array, nb::none(), out) || operands.need_gradient() ||
      !read_companion(memory, starts, operands.input, positions)) {
    return declined();
  }
  return execute_windows(memory, operands, positions, to_windowing(parsed));
}

nb::object add(nb::handle framework, nb::handle target, nb::handle values, nb::handle starts,
               nb::handle weights, const nb::tuple& parsed) {
  const Memory& memory = memory_or_numpy(framework);
  if (PyArray_Check(target.ptr()) && !PyArray_ISWRITEABLE(as_array(target))) {
    fail(Fault::value, "target is read-only; it must be writeable");
  }
  Operands operands;
  Operand& sums = operands.out.emplace();
  Operand positions;
  std::optional<Operand> factors;
  if (memory.is_watched() || !memory.view(target, sums) || sums.needs_gradient ||
      !read_companion(memory, values, sums, operands.input) ||
      !read_companion(memory, starts, sums, positions) ||
      (!weights.is_none() && !read_companion(memory, weights, sums, factors.emplace()))) {
    return declined();
  }
  return execute_add_windows(memory, operands, positions, factors ? &*factors : nullptr,
                             to_windowing(parsed));
}

}  // namespace

Windowing read_windowing(nb::handle size, nb::handle axes, nb::handle batch_axis, nb::handle mode,
                         nb::handle options,
                         const std::function<Spec(const Arguments&)>& read_spec) {
  return {.size = read_numbers(size, "size"),
          .axes = read_numbers(axes, "axes"),
          .batch_axis = read_optional_axis("batch_axis", batch_axis, max_rank),
          .borders = read_borders(axes, mode, options, read_spec)};
}

void define_windows(nb::module_& module) {
  module.attr("FARTHEST_START") = farthest_start;
  module.def(
      "refuse_start", [](std::string_view start) { refuse_start(std::string(start)); },
      nb::arg("start"), nb::sig("def refuse_start(start: str) -> typing.NoReturn"));
  define(module, "window_axes", settle_axes,
         "def window_axes(rank: int, count: int | None, axes: object, batch_axis: object, "
         "channel_axis: object, /) -> tuple[tuple[int, ...], int | None]");
  define(module, "read_window_rules", read_window_rules,
         "def read_window_rules(dtype: tuple[str, int], rank: int, axes: tuple[int, ...], mode: "
         "object, options: dict[str, typing.Any], to_bytes: object, /) -> Rules");
  define(module, "check_windows", check,
         "def check_windows(dtype: tuple[str, int], shape: collections.abc.Sequence[int], "
         "starts_shape: collections.abc.Sequence[int], windowing: tuple[object, ...], "
         "values_shape: collections.abc.Sequence[int] | None, /) -> tuple[int, ...]");
  define(module, "cut_windows", cut,
         "def cut_windows(memory: Memory | None, array: object, starts: object, windowing: "
         "tuple[object, ...], out: object, /) -> typing.Any");
  define(module, "add_windows", add,
         "def add_windows(memory: Memory | None, target: object, values: object, starts: object, "
         "weights: object, windowing: tuple[object, ...], /) -> typing.Any");
}

}  // namespace ndpad::python
