// The families of modes.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "ndpad/spec.hpp"

namespace ndpad {

constexpr bool is_computing(Mode mode) {
  return mode >= Mode::linear_ramp && mode <= Mode::antisymmetric;
}

constexpr bool is_statistic(Mode mode) { return mode >= Mode::maximum && mode <= Mode::median; }

constexpr bool is_odd(Mode mode) {
  return mode == Mode::reflect_odd || mode == Mode::symmetric_odd;
}

constexpr bool is_pole(Mode mode) { return mode == Mode::pole || mode == Mode::pole_reflect; }

// Whether mirror images differ from the input by more than their direction.
constexpr bool alters_images(Mode mode) { return mode >= Mode::reflect_odd; }

// Whether each border cell is a copy of an input cell of its own line.
constexpr bool is_index_map(Mode mode) { return mode >= Mode::edge && mode <= Mode::wrap; }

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
  return side.width > 0 && is_statistic(side.mode) && side.mode != Mode::mean;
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

// With zeros in their place.
Spec without_empty_borders(Spec spec);

// `mode` is reflect or symmetric, and `type` is "even" or "odd".
Mode with_reflect_type(Mode mode, std::string_view type);

// A typed name without its surrounding spaces, in lower case.
std::string normalized_name(std::string_view name);

}  // namespace ndpad
