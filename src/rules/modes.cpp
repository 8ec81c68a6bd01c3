#include "rules/modes.hpp"

#include <array>

#include "rules/fail.hpp"

namespace ndpad {
namespace {

struct NamedMode {
  std::string_view name;
  Mode mode;
};

// A mode's first name here is the one that messages use.
constexpr std::array<NamedMode, 17> named_modes{{
    {"constant", Mode::constant},
    {"edge", Mode::edge},
    {"reflect", Mode::reflect},
    {"symmetric", Mode::symmetric},
    {"wrap", Mode::wrap},
    {"linear_ramp", Mode::linear_ramp},
    {"maximum", Mode::maximum},
    {"minimum", Mode::minimum},
    {"mean", Mode::mean},
    {"median", Mode::median},
    {"empty", Mode::empty},
    {"antisymmetric", Mode::antisymmetric},
    {"pole", Mode::pole},
    {"pole_reflect", Mode::pole_reflect},
    {"replicate", Mode::edge},
    {"circular", Mode::wrap},
    {"zeros", Mode::constant},
}};

const NamedMode* find_mode(std::string_view name) {
  for (const NamedMode& named : named_modes) {
    if (named.name == name) return &named;
  }
  return nullptr;
}

}  // namespace

std::string normalized_name(std::string_view name) {
  constexpr std::string_view spaces = " \t\r\n";
  name.remove_prefix(std::min(name.find_first_not_of(spaces), name.size()));
  std::string result(name.substr(0, name.find_last_not_of(spaces) + 1));
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

Mode parse_mode(std::string_view name, Widths widths) {
  const NamedMode* found = find_mode(name);
  if (found == nullptr) found = find_mode(normalized_name(name));
  if (found == nullptr) {
    std::string known;
    for (const NamedMode& named : named_modes) known += join(known.empty() ? "" : ", ", named.name);
    fail(Fault::value, "unknown mode '", name, "'; the modes are ", known);
  }
  const auto [low, high] = std::minmax(widths.before, widths.after);
  if (low < 0 && high > 0 && found->name == "circular") {
    fail(Fault::value, "mode 'circular' is ambiguous with widths ",
         Dims{widths.before, widths.after},
         ": PyTorch crops before it wraps. Use 'wrap' to crop afterwards, or slice the input");
  }
  return found->mode;
}

Spec without_empty_borders(Spec spec) {
  for (AxisSpec& axis : spec.axes) {
    for (Side* side : {&axis.before, &axis.after}) {
      if (side->mode == Mode::empty) *side = {side->width};
    }
  }
  return spec;
}

Mode with_reflect_type(Mode mode, std::string_view type) {
  const std::string name = normalized_name(type);
  if (name == "even") return mode;
  if (name != "odd") fail(Fault::value, "reflect_type '", type, "' must be 'even' or 'odd'");
  return mode == Mode::reflect ? Mode::reflect_odd : Mode::symmetric_odd;
}

std::string_view to_string(Mode mode) {
  if (is_odd(mode)) mode = mode == Mode::reflect_odd ? Mode::reflect : Mode::symmetric;
  for (const NamedMode& named : named_modes) {
    if (named.mode == mode) return named.name;
  }
  return "unknown";
}

}  // namespace ndpad
