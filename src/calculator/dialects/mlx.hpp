// mlx.core.pad: a width, a pair, or a pair for each axis, in 32 bits.
#pragma once

#include <array>

#include "calculator/dialect.hpp"
#include "rules/fail.hpp"

namespace ndpad::calculator::in_mlx {

inline constexpr std::array<std::string_view, 1> versions{"0.32.5"};

inline constexpr std::array<ModeName, 4> modes{{
    {"constant", Mode::constant},
    {"edge", Mode::edge},
    {"reflect", Mode::reflect},
    {"symmetric", Mode::symmetric},
}};

inline AxisWidths read(const Call& call) {
  const PadArgument& pad = call.pad;
  const std::string bad_arguments = "TypeError: pad(): incompatible function arguments.";
  if (pad.form == Form::rows ? pad.columns != 2 : pad.values.size() > 2) {
    throw Rejection(bad_arguments, broadcast_rule(call));
  }
  if (!fits_32_bits(pad.values)) throw Rejection(bad_arguments, only_32_bits_rule);
  if (auto widths = broadcast(call)) return *widths;
  if (call.shape.empty()) return {};
  throw Rejection(
      join("ValueError: Invalid number of padding sizes passed to pad with axes of size ",
           call.shape.size()),
      broadcast_rule(call));
}

// An edge border copies the cell next to it, which an empty axis has only between two borders.
[[noreturn]] inline void refuse_lone_border(Dims shape, std::size_t axis, std::int64_t width) {
  const std::string to = join("(", listed(shape, ","), ")");
  shape[axis] = 0;
  const std::string from = join("(", listed(shape, ","), ")");
  throw Rejection(width == 1 ? join("ValueError: Cannot broadcast array of shape ", from,
                                    " into shape ", to, ".")
                             : join("ValueError: [broadcast_shapes] Shapes ", from, " and ", to,
                                    " cannot be broadcast."),
                  empty_axis_rule(axis));
}

inline void check_sign(const char* side, std::int64_t width, std::size_t axis) {
  if (width >= 0) return;
  throw Rejection(join("ValueError: Invalid ", side, " padding size (", width,
                       ") passed to pad for axis ", axis, ". Padding sizes must be non-negative"),
                  no_cropping_rule);
}

inline Accepted run(const Call& call) {
  const AxisWidths widths = read(call);
  for (std::size_t axis = 0; axis < widths.size(); ++axis) {
    check_sign("low", widths[axis].before, axis);
    check_sign("high", widths[axis].after, axis);
  }
  const Mode mode = known_mode(
      modes, call, join("ValueError: Invalid padding mode (", call.mode, ") passed to pad"));
  Accepted accepted{summed(call.shape, widths)};
  check_32_bit_sizes(accepted.shape);
  for (std::size_t axis = 0; axis < widths.size() && mode != Mode::constant; ++axis) {
    if (call.shape[axis] != 0 || !changes(widths[axis])) continue;
    if (mode != Mode::edge) {
      throw Rejection(
          join("ValueError: [pad] Cannot pad empty axis ", axis, " using mode '", mode, "'."),
          empty_axis_rule(axis));
    }
    if (widths[axis].before == 0 || widths[axis].after == 0) {
      refuse_lone_border(accepted.shape, axis, widest(widths[axis]));
    }
    if (!is_empty(accepted.shape)) accepted.undefined = empty_axis_rule(axis);
  }
  return accepted;
}

inline constexpr Dialect dialect{
    .name = "mlx",
    .title = "MLX",
    .imports = "import mlx.core as mx",
    .versions = versions,
    .modes = modes,
    .read = read,
    .write = write_rows,
    .run = run,
    .code =
        [](const Call& call, const std::string& input) {
          return python_call("mx.pad", input, to_string(call.pad), call.mode, "constant_values",
                             call.pad.fill);
        },
};

}  // namespace ndpad::calculator::in_mlx
