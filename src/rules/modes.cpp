#include "rules/modes.hpp"

#include <array>

#include "rules/fail.hpp"
#include "rules/index_map.hpp"

namespace ndpad {
namespace {

struct NamedMode {
  std::string_view name;
  Mode mode;
};

constexpr std::array<NamedMode, 3> other_names{
    {{"replicate", Mode::edge}, {"circular", Mode::wrap}, {"zeros", Mode::constant}}};

// The odd modes have no names of their own.
constexpr auto named_modes = [] {
  // The page's Emscripten has no std::ranges::count_if.
  constexpr auto odd_modes = std::count_if(all_mode_traits.begin(), all_mode_traits.end(),
                                           [](const ModeTraits& traits) { return traits.is_odd; });
  std::array<NamedMode, mode_count - odd_modes + other_names.size()> all{};
  std::size_t next = 0;
  for (std::size_t i = 0; i < mode_count; ++i) {
    if (!all_mode_traits[i].is_odd) all[next++] = {all_mode_traits[i].name, static_cast<Mode>(i)};
  }
  for (const NamedMode& other : other_names) all[next++] = other;
  return all;
}();

// A GPU's kernels cannot read the table, so index_map.hpp names the modes itself.
static_assert([] {
  for (std::size_t i = 0; i < mode_count; ++i) {
    const auto mode = static_cast<Mode>(i);
    const Mode plain = traits_of(mode).index_map;
    if (plain != Mode::empty && (lap_length(mode, 5) != lap_length(plain, 5) ||
                                 laps_per_period(mode) != laps_per_period(plain))) {
      return false;
    }
  }
  return true;
}());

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

std::string_view to_string(Mode mode) { return describe(mode).name; }

}  // namespace ndpad
