// The calculator's functions. They take text, and return dicts that _explain.py wraps.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "module.hpp"
#include "ndpad/explain.hpp"
#include "rules/fail.hpp"

namespace ndpad::python {
namespace {

using Text = const std::string&;
using OptionalText = const std::optional<std::string>&;

template <class Range, class Convert>
nb::tuple tuple_of(const Range& range, Convert convert) {
  nb::list list;
  for (const auto& item : range) list.append(convert(item));
  return nb::tuple(list);
}

template <class Range>
nb::tuple tuple_of(const Range& range) {
  return tuple_of(range, [](const auto& item) { return item; });
}

nb::object text_or_none(Text text) { return text.empty() ? nb::none() : nb::cast(text); }

// A number, a name such as "H + 4", or None.
nb::object size_field(std::optional<std::int64_t> size, Text name) {
  if (name.empty()) return nb::cast(size);
  return name == unnamed_size ? nb::none() : nb::cast(name);
}

nb::object shape_field(const Dims& shape, const SizeNames& names) {
  nb::list sizes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    sizes.append(size_field(shape[axis], names.empty() ? "" : names[axis]));
  }
  return nb::tuple(sizes);
}

// The order of these tuples is that of the fields in _explain.py.
nb::tuple verdict_fields(const Verdict& verdict) {
  return nb::make_tuple(
      verdict.version, verdict.shape ? shape_field(*verdict.shape, verdict.names) : nb::none(),
      text_or_none(verdict.error), verdict.undefined, tuple_of(verdict.conditions));
}

nb::tuple axis_fields(const AxisChange& axis) {
  return nb::make_tuple(text_or_none(axis.name), size_field(axis.input, axis.input_name),
                        axis.before.width, axis.after.width,
                        size_field(axis.output, axis.output_name), text_or_none(axis.before.name),
                        text_or_none(axis.after.name), axis.before.position, axis.after.position,
                        text_or_none(axis.formula));
}

nb::tuple translation_fields(const Translation& other) {
  return nb::make_tuple(other.framework, other.imports, text_or_none(other.code),
                        text_or_none(other.note), tuple_of(other.conditions));
}

nb::dict fields(const Explanation& explanation) {
  nb::dict result;
  const auto set = [&](const char* name, const nb::object& value) { result[name] = value; };
  set("framework", nb::cast(explanation.call.framework));
  set("input_shape", shape_field(explanation.call.shape, explanation.call.names));
  set("pad", nb::cast(to_string(explanation.call.pad)));
  set("mode", nb::cast(explanation.call.mode));
  set("code", nb::cast(explanation.code));
  set("verdict", verdict_fields(explanation.verdict));
  set("axes", tuple_of(explanation.axes, axis_fields));
  set("notes", tuple_of(explanation.notes));
  set("fix", text_or_none(explanation.fix));
  set("fixed_code", text_or_none(explanation.fixed_code));
  set("layer", text_or_none(explanation.layer));
  set("versions", tuple_of(explanation.versions, verdict_fields));
  set("translations", tuple_of(explanation.translations, translation_fields));
  set("report", nb::cast(to_string(explanation)));
  return result;
}

nb::dict explain_text(Text shape, Text pad, OptionalText mode, OptionalText framework,
                      Text version) {
  return fields(explain(parse_call({shape, pad, mode, framework, version})));
}

nb::dict solve_text(Text shape, OptionalText target, OptionalText multiple, OptionalText same,
                    Text stride, Text dilation, Text align, Text mode, Text framework,
                    Text version) {
  const auto dims = [](OptionalText text, const char* what) {
    return text ? std::optional(parse_dims(*text, what)) : std::nullopt;
  };
  return fields(solve(parse_call({shape, "()", mode, framework, version}),
                      {dims(target, "target"), dims(multiple, "multiple"), dims(same, "kernel"),
                       parse_dims(stride, "stride"), parse_dims(dilation, "dilation"),
                       in_name_of("solve", [&] { return parse_align(align); })}));
}

}  // namespace

void define_explain(nb::module_& module) {
  define(module, "explain", explain_text,
         "def explain(shape: str, pad: str, mode: str | None, framework: str | None, version: str, "
         "/) -> dict[str, typing.Any]");
  define(module, "solve", solve_text,
         "def solve(shape: str, target: str | None, multiple: str | None, same: str | None, "
         "stride: str, dilation: str, align: str, mode: str, framework: str, version: str, /) -> "
         "dict[str, typing.Any]");
}

}  // namespace ndpad::python
