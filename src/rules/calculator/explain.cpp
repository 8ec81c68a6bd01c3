#include "ndpad/explain.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "rules/calculator/dialect.hpp"
#include "rules/calculator/layers.hpp"
#include "rules/calculator/report.hpp"
#include "rules/calculator/translate.hpp"
#include "rules/calculator/typed.hpp"
#include "rules/modes.hpp"

namespace ndpad::calculator {
namespace {

using Notes = std::vector<std::string>;

const Dialect& find_dialect(std::string_view typed) {
  const std::string name = read_name(typed, "framework");
  std::string known;
  for (const Dialect* dialect : dialects()) {
    // The title, and the name that its module is imported as, will do too.
    if (name == dialect->name || name == normalized_name(dialect->title) ||
        dialect->imports.ends_with(" " + name)) {
      return *dialect;
    }
    known += join(known.empty() ? "" : ", ", dialect->name);
  }
  bad_input("unknown framework ", quoted(typed), "; the frameworks are ", known);
}

// Orders releases by their major and minor numbers.
std::int64_t release_number(std::string_view version) {
  std::uint16_t major = 0;
  std::uint16_t minor = 0;
  const char* end = version.data() + version.size();
  auto read = std::from_chars(version.data(), end, major);
  if (read.ec == std::errc() && read.ptr != end) {
    read = std::from_chars(*read.ptr == '.' ? read.ptr + 1 : end, end, minor);
  }
  if (read.ec != std::errc()) {
    bad_input("cannot read ", quoted(version), " as a version; expected one such as 2.14");
  }
  return major * 1000 + minor;
}

std::string find_version(const Dialect& dialect, std::string_view typed, Notes& notes) {
  std::string name = read_name(typed, "version");
  if (name.empty() || name == "latest" || name == "newest")
    return std::string(dialect.versions.back());
  name = name.substr(0, name.find('+')).substr(name.starts_with('v') ? 1 : 0);
  const std::int64_t wanted = release_number(name);
  const std::string_view nearest =
      *std::min_element(dialect.versions.rbegin(), dialect.versions.rend(), [&](auto a, auto b) {
        return std::abs(release_number(a) - wanted) < std::abs(release_number(b) - wanted);
      });
  if (nearest != name && !nearest.starts_with(name + ".")) {
    notes.push_back(join("The rules were not checked on ", dialect.title, " ", name,
                         ". These are for the nearest version that was, ", nearest, "."));
  }
  return std::string(nearest);
}

std::string clean_mode(std::string_view typed) {
  std::string name = read_name(typed, "mode");
  for (const std::string_view prefix : {"cv2.", "cv.", "cv::", "border_"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (name.empty() || name.find_first_of(".+:") != std::string::npos) {
    bad_input("cannot read ", quoted(typed), " as a mode; expected one word");
  }
  return name;
}

// Turns a layer into the F.pad call that it makes.
void unwrap_layer(Call& call, Notes& notes) {
  PadArgument& pad = call.pad;
  if (call.framework != "torch") {
    bad_input(quoted(pad.layer), " is a PyTorch layer, but the framework is ", call.framework);
  }
  for (const LayerFamily& family : layer_families) {
    if (!pad.layer.starts_with(family.name)) continue;
    if (call.mode != "constant" && call.mode != family.mode) {
      notes.push_back(join(pad.layer, " sets the mode to ", family.mode, ", not ", call.mode, "."));
    }
    call.mode = family.mode;
  }
  if (pad.form == Form::number) {
    pad.form = Form::list;
    pad.values.resize(2 * layer_axes(pad.layer), pad.values[0]);
  }
}

const Dialect& clean(Call& call, Notes& notes) {
  const Dialect& dialect = find_dialect(call.framework);
  call.framework = dialect.name;
  call.version = find_version(dialect, call.version, notes);
  call.mode = clean_mode(call.mode);
  for (const std::int64_t size : call.shape) {
    if (size < 0) bad_input("the shape has the negative size '", size, "'");
  }
  const PadArgument& pad = call.pad;
  const bool has_rows = pad.form == Form::rows || pad.form == Form::by_axis;
  if ((pad.form == Form::number && pad.values.size() != 1) ||
      (has_rows && (pad.columns == 0 || pad.values.size() % pad.columns != 0)) ||
      (pad.form == Form::by_axis &&
       (pad.columns != 2 || pad.values.size() != 2 * pad.axes.size()))) {
    bad_input("the pad's values do not fit its form");
  }
  if (pad.form == Form::by_axis && !dialect.takes_dict) {
    bad_input("the pad is a dict by axis, which ", dialect.title, " does not take");
  }
  if (!pad.layer.empty()) unwrap_layer(call, notes);
  return dialect;
}

// A name that the framework lacks may still say what was meant.
std::optional<Mode> meant_mode(const Dialect& dialect, const std::string& name) {
  if (const auto mode = find_mode(dialect.modes, name)) return mode;
  for (const Dialect* other : dialects()) {
    if (const auto mode = find_mode(other->modes, name)) return mode;
  }
  return name == "zeros" ? std::optional(Mode::constant) : std::nullopt;
}

std::optional<Operation> find_operation(const Dialect& dialect, const Call& call, const Dims& shape,
                                        const AxisWidths& widths) {
  const auto mode = meant_mode(dialect, call.mode);
  if (!mode) return std::nullopt;
  Operation operation{
      shape, widths, *mode,
      call.mode == "circular" || (dialect.crops_first != nullptr && dialect.crops_first(*mode))};
  const Dims output = summed(shape, widths);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (exact_sum(shape[axis], widths[axis]).value_or(-1) < 0) return std::nullopt;
    const std::int64_t left = operation.crops_first ? kept(shape[axis], widths[axis]) : shape[axis];
    if (left <= 0 && reads_input({widest(widths[axis]), *mode}) && !is_empty(output)) {
      return std::nullopt;
    }
  }
  if (count_overflows(output)) return std::nullopt;
  return operation;
}

AxisChange axis_change(const Dialect& dialect, const Call& call, std::size_t axis,
                       std::int64_t size, Widths widths) {
  const bool labels = dialect.label != nullptr;
  AxisChange change{"",
                    size,
                    {widths.before, labels ? "" : "before", {}},
                    {widths.after, labels ? "" : "after", {}},
                    exact_sum(size, widths),
                    ""};
  if (labels) dialect.label(call, axis, change);
  if (change.before.name.empty()) return change;
  const auto term = [](std::int64_t width) {
    return width < 0 ? " - " + join(width).substr(1) : join(" + ", width);
  };
  const std::string name = change.name.empty() ? join("size", axis) : change.name;
  change.formula = join(name, "_out = ", name, "_in + ", change.before.name, " + ",
                        change.after.name, " = ", size, term(widths.before), term(widths.after),
                        change.output ? join(" = ", *change.output) : "");
  return change;
}

std::string equal_layer(const Call& call) {
  const std::vector<std::int64_t>& values = call.pad.values;
  if (call.framework != "torch" || values.empty() || values.size() > 6) return "";
  const bool uniform = std::equal(values.begin() + 1, values.end(), values.begin());
  for (const LayerFamily& family : layer_families) {
    if (family.mode != call.mode || (family.name == "ZeroPad" && !call.pad.fill.empty())) continue;
    return join("nn.", family.name, values.size() / 2, "d(",
                uniform ? join(values[0]) : to_string(call.pad),
                call.pad.fill.empty() ? "" : ", " + call.pad.fill, ")");
  }
  return "";
}

void add_notes(const Dialect& dialect, Explanation& result) {
  Notes& notes = result.notes;
  const Verdict& verdict = result.verdict;
  if (verdict.undefined) {
    notes.push_back(
        join(result.title, " raises no error, but the values of the result are undefined."));
  }
  if (versions_differ(result)) {
    notes.push_back(join("Versions of ", result.title, " differ on this call."));
  }
  if (!verdict.shape) return;
  if (has_negative(result.call.pad)) notes.emplace_back("A negative value removes elements.");
  if (result.operation && crop_order_matters(*result.operation)) {
    notes.emplace_back(result.operation->crops_first
                           ? "The crop comes first, so the border is made from what it leaves."
                           : "The crop comes last, so the border reads elements that it removes.");
  }
  if (is_empty(*verdict.shape)) notes.emplace_back("The result has no elements.");
  Dims bytes = *verdict.shape;
  if (!is_empty(bytes) && bytes.size() < max_rank) {
    bytes.push_back(16);
    if (count_overflows(bytes)) {
      notes.emplace_back(
          "The result's size in bytes overflows 64 bits in the wider element types.");
    }
  }
  if (const auto mode = find_mode(dialect.modes, result.call.mode)) {
    const std::string warning = false_friend(dialect, result.call.mode, *mode);
    if (!warning.empty()) notes.push_back(warning);
  }
}

// Prefers a call in the same framework to one of ndpad's.
void add_fixed_code(Explanation& result) {
  for (const std::string& framework : {result.call.framework, std::string("ndpad")}) {
    for (const Translation& translation : result.translations) {
      if (translation.framework != framework || translation.code.empty()) continue;
      result.fixed_code = translation.code;
      result.fix += framework == result.call.framework ? " This call does what was meant:"
                                                       : " ndpad has no such limit:";
      return;
    }
  }
}

std::vector<Widths> widths_for(const Dims& shape, const Goal& goal) {
  if (goal.target.has_value() + goal.multiple.has_value() + goal.same.has_value() != 1) {
    bad_input("give exactly one goal: a target shape, a multiple, or a kernel for 'same'");
  }
  if (goal.same) {
    if (goal.align == Align::end) bad_input("'same' padding is always centred");
    return widths_for_same(shape, *goal.same, goal.stride, goal.dilation);
  }
  if (goal.stride != Dims{1} || goal.dilation != Dims{1}) {
    bad_input("a stride or a dilation goes only with a kernel for 'same'");
  }
  return goal.target ? widths_to_shape(shape, *goal.target, goal.align, true)
                     : widths_to_multiple(shape, *goal.multiple, goal.align);
}

}  // namespace
}  // namespace ndpad::calculator

namespace ndpad {

Explanation explain(const Call& typed) {
  using namespace calculator;
  Explanation result;
  Call& call = result.call = typed;
  const Dialect& dialect = clean(call, result.notes);
  result.title = dialect.title;
  result.code = dialect.code(call, "x");

  Call versioned = call;
  for (const std::string_view version : dialect.versions) {
    versioned.version = version;
    const Outcome outcome = run(dialect, versioned);
    result.versions.push_back(outcome.verdict);
    if (version != call.version) continue;
    result.verdict = outcome.verdict;
    result.fix = outcome.rule;
  }
  if (result.verdict.shape) result.layer = equal_layer(call);

  const Dims shape = dialect.seen_shape != nullptr ? dialect.seen_shape(call.shape) : call.shape;
  if (shape != call.shape) {
    result.notes.push_back(join(result.title, " takes this input as one of shape ", shape,
                                ". The table and the translations are for that shape."));
  }
  try {
    const AxisWidths widths = dialect.read(call);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      result.axes.push_back(axis_change(dialect, call, axis, shape[axis], widths[axis]));
    }
    result.operation = find_operation(dialect, call, shape, widths);
  } catch (const Refusal&) {  // Malformed widths change no axis, and the verdict says why.
  }
  for (const Dialect* other : dialects()) {
    if (!result.operation) break;
    result.translations.push_back(
        translate(*result.operation, call.pad.fill, *other,
                  other == &dialect ? call.version : other->versions.back()));
  }
  add_notes(dialect, result);
  if (!result.fix.empty()) add_fixed_code(result);
  return result;
}

Explanation solve(Call call, const Goal& goal) {
  using namespace calculator;
  const Dialect& dialect = find_dialect(call.framework);
  const Mode mode = meant_mode(dialect, clean_mode(call.mode)).value_or(Mode::constant);
  const auto write = [&](const Goal& aim) {
    try {
      return dialect.write(widths_for(call.shape, aim), mode);
    } catch (const Refusal& refusal) {
      bad_input(dialect.title, " cannot reach this goal. ", refusal.rule);
    }
  };
  call.pad = write(goal);
  Explanation result = explain(call);
  const Dims& values = goal.target ? *goal.target : goal.same ? *goal.same : *goal.multiple;
  if (values.size() == 1 && call.shape.size() > 1) {
    result.notes.push_back(join("One value pads only the last axis; give ", values[0], ", ",
                                values[0], " for the last two."));
  }
  if (goal.same) {
    const PadArgument fixed = write({.same = goal.same, .dilation = goal.dilation});
    if (fixed.values != call.pad.values) {
      result.notes.push_back(
          join("This is TensorFlow's rule, which depends on the input's size. "
               "The rule that does not gives ",
               to_string(fixed), "."));
    }
  }
  return result;
}

}  // namespace ndpad
