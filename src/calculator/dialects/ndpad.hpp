// ndpad.pad, with one mode for every axis. The checks are the library's own.
#pragma once

#include "calculator/dialects/numpy.hpp"

namespace ndpad::calculator::in_ndpad {

inline constexpr std::array<std::string_view, 1> versions{NDPAD_VERSION};

inline AxisWidths read(const Call& call) {
  const auto rank = static_cast<std::int64_t>(call.shape.size());
  const auto refuse = [&](const std::string& message) {
    return Rejection("ValueError: pad: " + message, broadcast_rule(call));
  };
  std::vector<bool> named(rank);
  for (const std::int64_t key : call.pad.axes) {
    if (key < -rank || key >= rank) {
      throw refuse(join("pad_width names axis ", key, ", but the array has ", rank, " axes"));
    }
    const std::int64_t axis = key < 0 ? key + rank : key;
    if (named[axis]) throw refuse(join("pad_width names axis ", axis, " twice"));
    named[axis] = true;
  }
  if (rank == 0 && call.pad.values.empty()) return {};
  if (auto widths = broadcast(call)) return *widths;
  throw refuse(join(
      "pad_width ", to_string(call.pad), " does not fit an array of ", rank,
      " axes; give one value, a (before, after) pair, a pair for each axis, or a dict by axis"));
}

inline Accepted run(const Call& call) {
  const AxisWidths widths = read(call);
  try {
    const Mode mode = parse_mode(call.mode);
    for (const Widths& axis : widths) parse_mode(call.mode, axis);
    if (const std::string_view option = in_numpy::foreign_option(call, mode); !option.empty()) {
      throw Rejection(
          join("ValueError: pad: ", option, " does not apply to mode '", call.mode, "'"),
          in_numpy::option_rule(call, option));
    }
    return {output_shape(call.shape, Spec(widths, mode))};
  } catch (const Error& error) {
    // The library's messages give the rule too.
    const std::string_view rule = std::string_view(error.what()).substr(sizeof "pad:");
    throw Rejection(join("ValueError: ", error.what()),
                    join(upper_case(rule.substr(0, 1)), rule.substr(1), "."));
  }
}

inline constexpr Dialect dialect{
    .name = "ndpad",
    .title = "ndpad",
    .imports = "import ndpad",
    .versions = versions,
    .modes = in_numpy::modes,
    .read = read,
    .write = write_rows,
    .run = run,
    .code =
        [](const Call& call, const std::string& input) {
          return python_call("ndpad.pad", input, to_string(call.pad), call.mode, "constant_values",
                             call.pad.fill);
        },
    .takes_dict = true,
};

}  // namespace ndpad::calculator::in_ndpad
