// scipy.ndimage has no pad function, but its filters extend their input, under names of their own.
// The widths here are NumPy's, and the call is the identity transform, which shows the extension.
#pragma once

#include <array>

#include "calculator/dialect.hpp"
#include "calculator/typed.hpp"

namespace ndpad::calculator::in_scipy {

inline constexpr std::array<std::string_view, 1> versions{"1.18.1"};

inline constexpr std::array<ModeName, 8> modes{{
    {"constant", Mode::constant},
    {"nearest", Mode::edge},
    {"mirror", Mode::reflect},
    {"reflect", Mode::symmetric},
    {"grid-wrap", Mode::wrap},
    {"wrap", Mode::wrap},
    {"grid-constant", Mode::constant},
    {"grid-mirror", Mode::symmetric},
}};

inline AxisWidths read(const Call& call) {
  if (auto widths = broadcast(call)) return *widths;
  bad_input("the pad ", to_string(call.pad), " does not fit the shape. ", broadcast_rule(call));
}

inline Accepted run(const Call& call) {
  const AxisWidths widths = read(call);
  const Dims output = summed(call.shape, widths);
  if (output.empty()) {
    throw Rejection("RuntimeError: input and output rank must be > 0",
                    "The input needs at least one axis.");
  }
  if (*std::min_element(output.begin(), output.end()) < 0) {
    throw Rejection("ValueError: negative dimensions are not allowed", below_zero_rule);
  }
  const Mode mode = known_mode(modes, call, "RuntimeError: boundary mode not supported");
  for (std::size_t axis = 0; axis < output.size() && !is_empty(output); ++axis) {
    if (call.shape[axis] == 0 && mode != Mode::constant) return {output, empty_axis_rule(axis)};
  }
  return {output};
}

inline std::string code(const Call& call, const std::string& input) {
  const AxisWidths widths = read(call);
  Dims offset;
  for (const Widths& axis : widths) offset.push_back(0 - static_cast<std::uint64_t>(axis.before));
  SizeNames sizes(widths.size());
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (!is_named(call.names, axis)) continue;
    sizes[axis] = plus_widths(join(input, ".shape[", axis, "]"), widths[axis]);
  }
  // The filters' "wrap" is the transforms' "grid-wrap".
  return python_call("ndimage.affine_transform", input,
                     join("np.eye(", widths.size(), "), ", offset, ", ",
                          shape_text(summed(call.shape, widths), sizes), ", order=0"),
                     call.mode == "wrap" ? "grid-wrap" : call.mode, "cval", call.pad.fill);
}

inline constexpr Dialect dialect{
    .name = "scipy",
    .title = "SciPy",
    .imports = "import numpy as np\nfrom scipy import ndimage",
    .versions = versions,
    .modes = modes,
    .read = read,
    .write = write_rows,
    .run = run,
    .code = code,
    .remark = "SciPy has no pad function. Its filters take the same mode.",
};

}  // namespace ndpad::calculator::in_scipy
