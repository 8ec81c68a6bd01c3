// cv2.copyMakeBorder: top, bottom, left and right, on an image with its channels last.
#pragma once

#include <array>

#include "calculator/dialect.hpp"
#include "rules/fail.hpp"

namespace ndpad::calculator::in_opencv {

inline constexpr std::array<std::string_view, 1> versions{"5.1.0"};

// The names of cv2's constants, without the prefix BORDER_.
inline constexpr std::array<ModeName, 7> modes{{
    {"constant", Mode::constant},
    {"replicate", Mode::edge},
    {"reflect", Mode::symmetric},
    {"reflect_101", Mode::reflect},
    {"wrap", Mode::wrap},
    {"reflect101", Mode::reflect},
    {"default", Mode::reflect},
}};

inline constexpr const char* bad_arguments = "cv2.error: Overload resolution failed";
inline constexpr const char* image_rule =
    "It pads only the height and width of one image, of shape (H, W) or (H, W, C).";

inline Dims seen_shape(const Dims& shape) {
  if (shape.size() < 2) return {1, shape.empty() ? 1 : shape[0]};
  return shape.size() == 3 && shape[2] == 1 ? Dims{shape[0], shape[1]} : shape;
}

inline AxisWidths read(const Call& call) {
  const std::vector<std::int64_t>& values = call.pad.values;
  if (call.pad.form != Form::list || values.size() != 4) {
    throw Rejection(bad_arguments, "Give four values: top, bottom, left, right.");
  }
  AxisWidths widths{{values[0], values[1]}, {values[2], values[3]}};
  widths.resize(seen_shape(call.shape).size());
  return widths;
}

inline PadArgument write(const AxisWidths& widths, Mode /*mode*/) {
  if (widths.size() < 2 || std::any_of(widths.begin() + 2, widths.end(), changes)) {
    throw Rejection(bad_arguments, image_rule);
  }
  return {widths[0].before, widths[0].after, widths[1].before, widths[1].after};
}

inline Accepted run(const Call& call) {
  known_mode(
      modes, call,
      join("AttributeError: module 'cv2' has no attribute 'BORDER_", upper_case(call.mode), "'"));
  const AxisWidths widths = read(call);
  const Dims shape = seen_shape(call.shape);
  if (!fits_32_bits(call.pad.values)) throw Rejection(bad_arguments, only_32_bits_rule);
  if (shape.size() == 3 && (shape[2] == 0 || shape[2] > 128)) {
    throw Rejection(join("cv2.error: src unable to wrap channels, invalid count (", shape[2],
                         ", must be in [1, 128])"),
                    "An image has 1 to 128 channels, on its last axis.");
  }
  if (has_negative(call.pad) || shape.size() > 3) {
    throw Rejection(
        "cv2.error: (-215:Assertion failed) top >= 0 && bottom >= 0 && left >= 0 && right >= 0 && "
        "_src.dims() <= 2 in function 'copyMakeBorder'",
        shape.size() > 3 ? image_rule : no_cropping_rule);
  }
  if (is_empty(shape)) {
    throw Rejection("cv2.error: (-215:Assertion failed) !_src.empty() in function 'copyMakeBorder'",
                    "The image cannot be empty.");
  }
  const Dims output = summed(shape, widths);
  check_32_bit_sizes(output);
  return {output};
}

inline std::string code(const Call& call, const std::string& input) {
  const PadArgument& pad = call.pad;
  const std::string widths = pad.form == Form::list ? listed(pad.values) : to_string(pad);
  // One number would fill only the first channel.
  const std::string fill = pad.fill.empty() ? "" : join(", value=[", pad.fill, "] * 4");
  return join("cv2.copyMakeBorder(", input, ", ", widths, widths.empty() ? "" : ", ",
              "borderType=cv2.BORDER_", upper_case(call.mode), fill, ")");
}

inline void label(const Call& /*call*/, std::size_t axis, AxisChange& change) {
  if (axis >= 2) return;
  change.name = "HW"[axis];
  change.before = {change.before.width, axis == 0 ? "top" : "left", 2 * axis};
  change.after = {change.after.width, axis == 0 ? "bottom" : "right", 2 * axis + 1};
}

inline constexpr Dialect dialect{
    .name = "opencv",
    .title = "OpenCV",
    .imports = "import cv2",
    .order = "top, bottom, left, right",
    .versions = versions,
    .modes = modes,
    .read = read,
    .write = write,
    .run = run,
    .code = code,
    .channels_last = true,
    .label = label,
    .needs_new_axis = [](const AxisWidths& widths, Mode /*mode*/) { return widths.size() == 1; },
    .seen_shape = seen_shape,
};

}  // namespace ndpad::calculator::in_opencv
