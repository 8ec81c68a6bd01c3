// What each mode is, and questions about the sides of a spec.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "ndpad/spec.hpp"

namespace ndpad {

// How a border gets its cells. Back ends switch on this, with no default, so that a new family
// fails to compile until each of them handles it.
enum class Family : std::uint8_t {
  constant,
  empty,
  index_map,      // Each cell is a copy of an input cell of its own line.
  pole,           // A mirror image, from the other side of the globe.
  signed_mirror,  // A mirror image, negated or reflected about the edge's value too.
  wall,           // A mirror image that gives the edge a value or a slope.
  ramp,
  statistic,
};

struct ModeTraits {
  std::string_view name;  // NumPy's, where it has the mode.
  Family family = Family::constant;
  Mode index_map = Mode::empty;   // The plain mode that reads the same cells, if there is one.
  bool is_odd = false;            // NumPy's reflect_type.
  bool selects_by_value = false;  // The gradient depends on the input's values.
};

// The one table of modes. The name is empty for a value that is no Mode.
constexpr ModeTraits describe(Mode mode) {
  // clang-format off
  switch (mode) {
    case Mode::constant:      return {"constant",      Family::constant};
    case Mode::empty:         return {"empty",         Family::empty};
    case Mode::edge:          return {"edge",          Family::index_map,     Mode::edge};
    case Mode::reflect:       return {"reflect",       Family::index_map,     Mode::reflect};
    case Mode::symmetric:     return {"symmetric",     Family::index_map,     Mode::symmetric};
    case Mode::wrap:          return {"wrap",          Family::index_map,     Mode::wrap};
    case Mode::pole:          return {"pole",          Family::pole,          Mode::symmetric};
    case Mode::pole_reflect:  return {"pole_reflect",  Family::pole,          Mode::reflect};
    case Mode::reflect_odd:   return {"reflect",       Family::signed_mirror, Mode::reflect,   true};
    case Mode::symmetric_odd: return {"symmetric",     Family::signed_mirror, Mode::symmetric, true};
    case Mode::antisymmetric: return {"antisymmetric", Family::signed_mirror, Mode::symmetric};
    case Mode::dirichlet:     return {"dirichlet",     Family::wall,          Mode::symmetric};
    case Mode::neumann:       return {"neumann",       Family::wall,          Mode::symmetric};
    case Mode::linear_ramp:   return {"linear_ramp",   Family::ramp};
    case Mode::mean:          return {"mean",          Family::statistic};
    case Mode::maximum:       return {"maximum",       Family::statistic, Mode::empty, false, true};
    case Mode::minimum:       return {"minimum",       Family::statistic, Mode::empty, false, true};
    case Mode::median:        return {"median",        Family::statistic, Mode::empty, false, true};
  }
  // clang-format on
  return {};
}

inline constexpr std::size_t mode_count = [] {
  std::size_t count = 0;
  while (!describe(static_cast<Mode>(count)).name.empty()) ++count;
  return count;
}();

// Indexed by Mode. A look-up here is quicker than the switch in describe().
inline constexpr auto all_mode_traits = [] {
  std::array<ModeTraits, mode_count> all;
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = describe(static_cast<Mode>(i));
  return all;
}();

constexpr const ModeTraits& traits_of(Mode mode) {
  return all_mode_traits[static_cast<std::size_t>(mode)];
}

constexpr Family family_of(Mode mode) { return traits_of(mode).family; }

constexpr bool is_computing(Mode mode) {
  switch (family_of(mode)) {
    case Family::constant:
    case Family::empty:
    case Family::index_map:
    case Family::pole:
      break;
    case Family::signed_mirror:
    case Family::wall:
    case Family::ramp:
    case Family::statistic:
      return true;
  }
  return false;
}

constexpr bool is_statistic(Mode mode) { return family_of(mode) == Family::statistic; }

constexpr bool is_odd(Mode mode) { return traits_of(mode).is_odd; }

constexpr bool is_pole(Mode mode) { return family_of(mode) == Family::pole; }

constexpr bool is_wall(Mode mode) { return family_of(mode) == Family::wall; }

// Whether mirror images differ from the input by more than their direction.
constexpr bool alters_images(Mode mode) {
  return is_pole(mode) || is_wall(mode) || family_of(mode) == Family::signed_mirror;
}

constexpr bool is_index_map(Mode mode) { return family_of(mode) == Family::index_map; }

constexpr bool reads_input(const Side& side) {
  return side.width > 0 && side.mode != Mode::constant && side.mode != Mode::empty;
}

constexpr bool takes_extreme_of_nothing(const Side& side) {
  return side.stat_length == 0 && (side.mode == Mode::maximum || side.mode == Mode::minimum);
}

constexpr bool computes_border(const Side& side) {
  return side.width > 0 && is_computing(side.mode);
}

// Whether the border's gradient depends on the input's values.
constexpr bool selects_by_value(const Side& side) {
  return side.width > 0 && traits_of(side.mode).selects_by_value;
}

constexpr bool crops(const Side& side) { return side.width < 0; }

constexpr bool crosses_pole(const Side& side) { return side.width > 0 && is_pole(side.mode); }

template <class Predicate>
bool any_side(const AxisSpec& axis, Predicate predicate) {
  return predicate(axis.before) || predicate(axis.after);
}

template <class Predicate>
bool any_side(const Spec& spec, Predicate predicate) {
  return std::any_of(spec.axes.begin(), spec.axes.end(),
                     [&](const AxisSpec& axis) { return any_side(axis, predicate); });
}

inline std::int64_t interior_of(const Spec& spec, std::size_t axis) {
  return spec.interior.empty() ? 0 : spec.interior[axis];
}

inline bool has_interior(const Spec& spec) {
  return std::any_of(spec.interior.begin(), spec.interior.end(), [](auto gap) { return gap != 0; });
}

// Gives each side in mode `empty` a border of zeros instead.
Spec without_empty_borders(Spec spec);

// `mode` is reflect or symmetric, and `type` is "even" or "odd".
Mode with_reflect_type(Mode mode, std::string_view type);

// A typed name without its surrounding spaces, in lower case.
std::string normalized_name(std::string_view name);

}  // namespace ndpad
