#include "calculator/translate.hpp"

#include <algorithm>

#include "rules/fail.hpp"
#include "rules/modes.hpp"

namespace ndpad::calculator {
namespace {

// Who applies the negative widths.
enum class Cropper : std::uint8_t { call, slice_before, slice_after };

template <class Predicate>
bool every_axis(const Intent& intent, Predicate predicate) {
  for (std::size_t axis = 0; axis < intent.shape.size(); ++axis) {
    if (!predicate(intent.shape[axis], intent.widths[axis])) return false;
  }
  return true;
}

// The intent's mode, then any other that gives the same values with these sizes.
std::vector<Mode> equal_modes(const Intent& intent) {
  std::vector<Mode> modes{intent.mode};
  if (is_empty(summed(intent.shape, intent.widths)) ||
      every_axis(intent, [](auto /*size*/, Widths widths) { return widest(widths) <= 0; })) {
    modes.push_back(Mode::constant);
  }
  const auto repeats_edge = [&](std::int64_t size, Widths widths) {
    return widest(widths) <= (intent.mode == Mode::symmetric ? 1 : 0) ||
           (intent.crops_first ? kept(size, widths) : size) == 1;
  };
  if (is_index_map(intent.mode) && every_axis(intent, repeats_edge)) {
    modes.push_back(Mode::edge);
  }
  return modes;
}

bool crops_alike(const Intent& intent, Cropper cropper, const Dialect& dialect, Mode mode) {
  if (cropper == Cropper::slice_before &&
      !every_axis(intent, [](auto size, Widths widths) { return kept(size, widths) >= 0; })) {
    return false;
  }
  const bool first = cropper == Cropper::call
                         ? dialect.crops_first != nullptr && dialect.crops_first(mode)
                         : cropper == Cropper::slice_before;
  return first == intent.crops_first || !crop_order_matters(intent);
}

// Applies the negative widths to a Python expression.
std::string cropped(const std::string& array, AxisWidths widths, const Dialect& dialect) {
  for (Widths& axis : widths) {
    axis = {std::min<std::int64_t>(axis.before, 0), std::min<std::int64_t>(axis.after, 0)};
  }
  if (!dialect.has_slices)
    return dialect.code({.pad = dialect.write(widths, Mode::constant)}, array);
  const auto first = std::find_if(widths.begin(), widths.end(), crops);
  const auto last = std::find_if(widths.rbegin(), widths.rend(), crops).base();
  const bool from_end = first != widths.begin() && last == widths.end();
  std::string index = from_end ? "..." : "";
  for (auto axis = from_end ? first : widths.begin(); axis != last; ++axis) {
    index += join(index.empty() ? "" : ", ", axis->before < 0 ? join(-axis->before) : "", ":",
                  axis->after < 0 ? join(axis->after) : "");
  }
  return join(array, "[", index, "]");
}

// Throws the framework's Rejection.
std::string write_call(const Intent& intent, Cropper cropper, const Dialect& dialect,
                       const ModeName& mode, std::string_view version) {
  std::vector<std::int64_t> shape(intent.shape.begin(), intent.shape.end());
  AxisWidths widths = intent.widths;
  for (std::size_t axis = 0; axis < shape.size() && cropper != Cropper::call; ++axis) {
    if (cropper == Cropper::slice_before) shape[axis] = kept(shape[axis], widths[axis]);
    widths[axis] = {std::max<std::int64_t>(widths[axis].before, 0),
                    std::max<std::int64_t>(widths[axis].after, 0)};
  }
  std::string input = cropper == Cropper::slice_before ? cropped("x", intent.widths, dialect) : "x";
  const bool lifts = dialect.needs_new_axis != nullptr && shape.size() < max_rank &&
                     dialect.needs_new_axis(widths, mode.mode);
  if (lifts) {
    shape.insert(shape.begin(), 1);
    widths.insert(widths.begin(), Widths{});
    input += "[None]";
  }

  Call call{Dims(shape), dialect.write(widths, mode.mode), std::string(mode.name),
            std::string(dialect.name), std::string(version)};
  call.pad.fill = intent.fill;
  if (!lifts) call.names = intent.names;
  const Outcome outcome = run(dialect, call);
  if (!outcome.rule.empty()) throw Rejection(outcome.verdict.error, outcome.rule);

  std::string code = dialect.code(call, input);
  if (outcome.verdict.shape->size() < shape.size()) code += "[..., None]";
  if (lifts) code += "[0]";
  return cropper == Cropper::slice_after ? cropped(code, intent.widths, dialect) : code;
}

}  // namespace

std::optional<Mode> meant_mode(const Dialect& dialect, const std::string& name) {
  if (const auto mode = find_mode(dialect.modes, name)) return mode;
  if (name == "default") return std::nullopt;  // It means reflect only to OpenCV.
  for (const Dialect* other : dialects()) {
    if (const auto mode = find_mode(other->modes, name)) return mode;
  }
  return name == "zeros" ? std::optional(Mode::constant) : std::nullopt;
}

std::optional<Intent> find_intent(const Dialect& dialect, const Call& call,
                                  const AxisWidths& widths) {
  const auto mode = meant_mode(dialect, call.mode);
  if (!mode || call.pad.has_other_values) return std::nullopt;
  const Dims shape = seen_shape(dialect, call);
  Intent intent{
      shape,
      widths,
      *mode,
      call.mode == "circular" || (dialect.crops_first != nullptr && dialect.crops_first(*mode)),
      *mode == Mode::constant ? call.pad.fill : "",
      seen_names(dialect, call)};
  const Dims output = summed(shape, widths);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (exact_sum(shape[axis], widths[axis]).value_or(-1) < 0) return std::nullopt;
    const std::int64_t left = intent.crops_first ? kept(shape[axis], widths[axis]) : shape[axis];
    if (left <= 0 && reads_input({widest(widths[axis]), *mode}) && !is_empty(output)) {
      return std::nullopt;
    }
  }
  if (count_overflows(output)) return std::nullopt;
  return intent;
}

bool crop_order_matters(const Intent& intent) {
  if (is_empty(summed(intent.shape, intent.widths))) return false;
  const Mode mode = intent.mode;
  return !every_axis(intent, [&](std::int64_t size, Widths widths) {
    const std::int64_t left = kept(size, widths);
    if (!crops(widths) || mode == Mode::constant || mode == Mode::empty) return true;
    if (is_computing(mode)) return false;
    if (widest(widths) <= 0) return true;
    if (mode == Mode::edge) return left >= 1;
    return mode != Mode::wrap && widest(widths) <= (mode == Mode::reflect ? left - 1 : left);
  });
}

std::string false_friend(const Dialect& dialect, std::string_view name, Mode mode) {
  if (name != "reflect" || mode != Mode::symmetric) return "";
  return join(dialect.title, "'s reflect repeats the edge cell: it is NumPy's symmetric.");
}

Translation translate(const Intent& intent, const Dialect& dialect, std::string_view version,
                      std::string_view only_code) {
  Translation result{std::string(dialect.name), std::string(dialect.title),
                     std::string(dialect.imports), "",
                     join(dialect.title, " has no mode like NumPy's ", intent.mode, ".")};
  const bool any_crop = std::any_of(intent.widths.begin(), intent.widths.end(), crops);
  for (const Mode mode : equal_modes(intent)) {
    const ModeName* named = first_name(dialect.modes, mode);
    if (named == nullptr) continue;
    for (const Cropper cropper : {Cropper::call, Cropper::slice_before, Cropper::slice_after}) {
      if ((cropper != Cropper::call && !any_crop) || !crops_alike(intent, cropper, dialect, mode)) {
        continue;
      }
      try {
        const std::string code = write_call(intent, cropper, dialect, *named, version);
        if (!only_code.empty() && code != only_code) continue;
        result.code = code;
        result.note = mode == intent.mode
                          ? false_friend(dialect, named->name, mode)
                          : join("With these sizes, ", named->name, " gives the same values.");
        if (result.note.empty()) result.note = dialect.remark;
        return result;
      } catch (const Rejection& refusal) {
        if (mode == intent.mode) result.note = refusal.rule;
      }
    }
  }
  return result;
}

}  // namespace ndpad::calculator
