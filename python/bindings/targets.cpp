// The calls behind ndpad.widths_for, ndpad.pad_to and ndpad.unpad.
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arguments.hpp"
#include "described.hpp"
#include "module.hpp"
#include "rules/body.hpp"
#include "rules/goal.hpp"
#include "rules/modes.hpp"

namespace ndpad::python {
namespace {

// Each list has a value for every axis.
nb::tuple solve_widths(const Numbers& shape, std::string_view kind, const Numbers& values,
                       const Numbers& stride, const Numbers& dilation,
                       const std::vector<std::string_view>& aligns, bool crop) {
  Goal goal{.crop = crop};
  (kind == "same" ? goal.same : kind == "multiple" ? goal.multiple : goal.target).emplace(values);
  if (goal.same) {
    goal.stride = Dims(stride);
    goal.dilation = Dims(dilation);
  }
  nb::list pairs;
  for (const auto [before, after] : reach_goal(Dims(shape), goal)) {
    const Widths widths = aligned(before + after, parse_align(aligns.at(pairs.size())));
    pairs.append(nb::make_tuple(widths.before, widths.after));
  }
  return nb::tuple(pairs);
}

// A size of -1 is not known.
nb::list read_cuts(const Numbers& sizes, nb::handle pad_width, const nb::dict& options,
                   nb::handle is_symbol) {
  return in_name_of("unpad", [&] {
    Dims shape(sizes);
    Symbols symbols(is_symbol);
    Spec spec = read_spec(shape.size(), pad_width, nb::str("constant"), options, {}, &symbols);
    spec.fill.reset();  // It has no values, and only kept the widths off the channels.
    nb::list cuts;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      auto& [before, after] = spec.axes[axis];
      cuts.append(
          nb::make_tuple(symbols.width(before), symbols.width(after), interior_of(spec, axis)));
      if (shape[axis] >= 0 && !symbols.has(before) && !symbols.has(after)) continue;
      // An axis stands in that is valid unless a width is negative.
      shape[axis] = 1;
      for (Side* side : {&before, &after}) side->width = std::min<std::int64_t>(side->width, 0);
    }
    body_shape(shape, spec);
    return cuts;
  });
}

}  // namespace

void define_targets(nb::module_& module) {
  module.def("solve_widths", solve_widths,
             nb::sig("def solve_widths(shape: list[int], kind: str, values: list[int], "
                     "stride: list[int], dilation: list[int], aligns: list[str], crop: bool, /) "
                     "-> tuple[tuple[int, int], ...]"));
  module.def(
      "read_cuts", read_cuts, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
      nb::sig("def read_cuts(sizes: list[int], pad_width: object, options: dict[str, "
              "typing.Any], is_symbol: object, /) -> list[tuple[typing.Any, typing.Any, int]]"),
      "Return the two widths and the interior cells of each axis, after unpad's checks.");
}

}  // namespace ndpad::python
