// numpy.pad: a pair for each axis, first axis first, broadcast.
#pragma once

#include <array>

#include "calculator/dialect.hpp"
#include "rules/fail.hpp"
#include "rules/modes.hpp"
#include "rules/numpy_dialect.hpp"

namespace ndpad::calculator::in_numpy {

inline constexpr std::array<std::string_view, 1> versions{"2.6.0"};

inline constexpr std::array<ModeName, 11> modes{{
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
}};

[[noreturn]] inline void refuse_negative() {
  throw Rejection(join("ValueError: ", numpy::negative_index), no_cropping_rule);
}

// The first of a pasted call's keywords that belongs to another mode, or nothing.
inline std::string_view foreign_option(const Call& call, Mode mode) {
  for (const std::string& option : call.pad.options) {
    if ((option == "constant_values" && mode != Mode::constant) ||
        (option == "end_values" && mode != Mode::linear_ramp) ||
        (option == "boundary_values" && !is_wall(mode)) ||
        (option == "stat_length" && !is_statistic(mode)) ||
        (option == "reflect_type" && mode != Mode::reflect && mode != Mode::symmetric)) {
      return option;
    }
  }
  return {};
}

inline std::string option_rule(const Call& call, std::string_view option) {
  return join("Mode ", call.mode, " takes no ", option, ".");
}

inline void check_options(const Call& call, Mode mode) {
  const std::string_view option = foreign_option(call, mode);
  if (option.empty()) return;
  throw Rejection(join("ValueError: unsupported keyword arguments for mode '", call.mode, "': {'",
                       option, "'}"),
                  option_rule(call, option));
}

inline AxisWidths read(const Call& call) {
  if (call.pad.values.empty()) {
    throw Rejection("TypeError: `pad_width` must be of integral type.", broadcast_rule(call));
  }
  if (auto widths = broadcast(call)) return *widths;
  if (call.pad.form == Form::by_axis) {
    throw Rejection("IndexError: list assignment index out of range",
                    join("The input has only ", call.shape.size(), " axes."));
  }
  if (has_negative(call.pad)) refuse_negative();
  const Dims given = shape_of(call.pad);
  throw Rejection(join("ValueError: operands could not be broadcast together with remapped shapes "
                       "[original->remapped]: (",
                       listed(given, ","), given.size() == 1 ? "," : "", ")  and requested shape (",
                       call.shape.size(), ",2)"),
                  broadcast_rule(call));
}

inline Accepted run(const Call& call) {
  const AxisWidths widths = read(call);
  if (widths.empty() ? has_negative(call.pad) : std::any_of(widths.begin(), widths.end(), crops)) {
    refuse_negative();
  }
  const Mode mode =
      known_mode(modes, call, join("ValueError: mode '", call.mode, "' is not supported"));
  check_options(call, mode);
  try {
    numpy::check(call.shape, Spec(widths, mode));
  } catch (const Error& error) {
    throw Rejection(join("ValueError: ", error.what()),
                    "Only modes constant and empty can extend an empty axis.");
  }
  return {summed(call.shape, widths)};
}

inline constexpr Dialect dialect{
    .name = "numpy",
    .title = "NumPy",
    .imports = "import numpy as np",
    .versions = versions,
    .modes = modes,
    .read = read,
    .write = write_rows,
    .run = run,
    .code =
        [](const Call& call, const std::string& input) {
          return python_call("np.pad", input, to_string(call.pad), call.mode, "constant_values",
                             call.pad.fill);
        },
    .takes_dict = true,
};

}  // namespace ndpad::calculator::in_numpy
