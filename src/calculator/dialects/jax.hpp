// jax.numpy.pad: NumPy's call, with fewer forms of widths and its own view of empty axes.
#pragma once

#include "calculator/dialects/numpy.hpp"
#include "rules/modes.hpp"

namespace ndpad::calculator::in_jax {

inline constexpr std::array<std::string_view, 1> versions{"0.12.2"};

inline AxisWidths read(const Call& call) {
  const auto widths = broadcast(call);
  if (widths && (call.pad.form != Form::rows || call.pad.columns == 2)) return *widths;
  const std::size_t rank = call.shape.size();
  throw Rejection(
      join("ValueError: jnp.pad: pad_width with nd=", rank, " has unsupported shape ",
           shape_of(call.pad), ". Valid shapes are (", rank, ", 2), (1, 2), (2,), (1,), or ()."),
      broadcast_rule(call));
}

// The computing modes read an empty axis even where its widths are zero.
inline std::string empty_axis_error(Mode mode, Widths widths) {
  if (is_index_map(mode) && changes(widths)) {
    return join("ValueError: Cannot apply '", mode, "' padding to empty axis");
  }
  if (mode == Mode::linear_ramp) {
    return "TypeError: slice limit_indices must be less than or equal to operand shape";
  }
  if (mode == Mode::median) return "ValueError: jax.numpy.median reduction axis must be non-empty";
  if (mode != Mode::maximum && mode != Mode::minimum) return "";
  return join("ValueError: zero-size array to reduction operation ",
              mode == Mode::maximum ? "max" : "min", " which has no identity");
}

inline Accepted run(const Call& call) {
  const AxisWidths widths = read(call);
  const Mode mode = known_mode(
      in_numpy::modes, call,
      join("NotImplementedError: Unimplemented padding mode '", call.mode, "' for np.pad."));
  in_numpy::check_options(call, mode);
  if (std::any_of(widths.begin(), widths.end(), crops)) in_numpy::refuse_negative();
  Accepted accepted{summed(call.shape, widths)};
  for (std::size_t axis = 0; axis < widths.size(); ++axis) {
    if (call.shape[axis] != 0) continue;
    const std::string error = empty_axis_error(mode, widths[axis]);
    if (!error.empty()) throw Rejection(error, empty_axis_rule(axis));
    if (mode == Mode::mean && !is_empty(accepted.shape)) accepted.undefined = empty_axis_rule(axis);
  }
  return accepted;
}

inline constexpr Dialect dialect{
    .name = "jax",
    .title = "JAX",
    .imports = "import jax.numpy as jnp",
    .versions = versions,
    .modes = in_numpy::modes,
    .read = read,
    .write = write_rows,
    .run = run,
    .code = [](const Call& call,
               const std::string& input) { return "j" + in_numpy::dialect.code(call, input); },
};

}  // namespace ndpad::calculator::in_jax
