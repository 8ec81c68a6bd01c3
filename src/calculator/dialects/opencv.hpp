// cv2.copyMakeBorder: top, bottom, left and right, on an image with its channels last.
#pragma once

#include <array>

#include "calculator/dialect.hpp"
#include "rules/fail.hpp"

namespace ndpad::calculator::in_opencv {

inline constexpr std::array<std::string_view, 2> versions{"4.14.0", "5.1.0"};
inline constexpr std::array<std::int64_t, 2> most_channels{512, 128};  // By version.

inline bool is_version_4(const Call& call) { return call.version == versions[0]; }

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
inline constexpr const char* empty_image_rule = "The image cannot be empty.";
inline constexpr const char* image_rule =
    "It pads only the height and width of one image, of shape (H, W) or (H, W, C).";

inline Dims seen_shape(const Call& call) {
  const Dims& shape = call.shape;
  if (shape.empty()) return {1, 1};
  if (shape.size() == 1) return is_version_4(call) ? Dims{shape[0], 1} : Dims{1, shape[0]};
  return shape.size() == 3 && shape[2] == 1 ? Dims{shape[0], shape[1]} : shape;
}

inline AxisWidths read(const Call& call) {
  const std::vector<std::int64_t>& values = call.pad.values;
  if (call.pad.form != Form::list || values.size() != 4) {
    throw Rejection(bad_arguments, "Give four values: top, bottom, left, right.");
  }
  AxisWidths widths{{values[0], values[1]}, {values[2], values[3]}};
  widths.resize(seen_shape(call).size());
  return widths;
}

inline PadArgument write(const AxisWidths& widths, Mode /*mode*/) {
  if (widths.size() < 2 || std::any_of(widths.begin() + 2, widths.end(), changes)) {
    throw Rejection(bad_arguments, image_rule);
  }
  return {widths[0].before, widths[0].after, widths[1].before, widths[1].after};
}

// Version 4 has no check for an empty image. Returns whether the values are defined.
inline bool check_empty_image(const Dims& shape, const AxisWidths& widths, Mode mode) {
  const bool reads_nothing = mode != Mode::constant && ((shape[0] == 0 && changes(widths[0])) ||
                                                        (shape[1] == 0 && changes(widths[1])));
  if (reads_nothing && mode == Mode::wrap) {
    throw Rejection("cv2.error: (-215:Assertion failed) len > 0 in function 'borderInterpolate'",
                    empty_image_rule);
  }
  // Neither of these raises, so the words are ours.
  if (reads_nothing && mode != Mode::edge) {
    throw Rejection("No result: the call never returns", empty_image_rule);
  }
  if (is_empty(summed(shape, widths))) {
    throw Rejection("No result: the call returns None", "The result cannot be empty.");
  }
  return !reads_nothing;
}

inline Accepted run(const Call& call) {
  const Mode mode = known_mode(
      modes, call,
      join("AttributeError: module 'cv2' has no attribute 'BORDER_", upper_case(call.mode), "'"));
  const AxisWidths widths = read(call);
  const Dims shape = seen_shape(call);
  const bool is_old = is_version_4(call);
  if (!fits_32_bits(call.pad.values)) throw Rejection(bad_arguments, only_32_bits_rule);
  const std::int64_t channels = shape.size() == 3 ? shape[2] : 1;
  const std::int64_t most = most_channels[is_old ? 0 : 1];
  const std::string channel_rule = join("An image has 1 to ", most, " channels, on its last axis.");
  // Version 4 takes too many channels for a third dimension, which the assertion refuses.
  if (channels == 0 || (channels > most && !is_old)) {
    throw Rejection(join("cv2.error: src unable to wrap channels, invalid count (", channels,
                         ", must be in [1, ", most, "])"),
                    channel_rule);
  }
  if (has_negative(call.pad) || shape.size() > 3 || channels > most) {
    throw Rejection(
        "cv2.error: (-215:Assertion failed) top >= 0 && bottom >= 0 && left >= 0 && right >= 0 && "
        "_src.dims() <= 2 in function 'copyMakeBorder'",
        shape.size() > 3  ? image_rule
        : channels > most ? channel_rule
                          : no_cropping_rule);
  }
  if (is_empty(shape) && !is_old) {
    throw Rejection("cv2.error: (-215:Assertion failed) !_src.empty() in function 'copyMakeBorder'",
                    empty_image_rule);
  }
  const Dims output = summed(shape, widths);
  check_32_bit_sizes(output);
  return {output,
          !is_empty(shape) || check_empty_image(shape, widths, mode) ? "" : empty_image_rule};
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
    .size_limits = most_channels,
};

}  // namespace ndpad::calculator::in_opencv
