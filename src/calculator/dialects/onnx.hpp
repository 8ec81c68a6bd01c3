// ONNX Pad (opset 19) as ONNX Runtime runs it: every axis's begin, then every axis's end.
#pragma once

#include <array>

#include "calculator/dialect.hpp"
#include "rules/fail.hpp"

namespace ndpad::calculator::in_onnx {

inline constexpr std::array<std::string_view, 1> versions{"1.32.0"};

inline constexpr std::array<ModeName, 4> modes{{
    {"constant", Mode::constant},
    {"reflect", Mode::reflect},
    {"edge", Mode::edge},
    {"wrap", Mode::wrap},
}};

inline AxisWidths read(const Call& call) {
  const std::size_t rank = call.shape.size();
  const Dims given = shape_of(call.pad);
  const std::string rule =
      join("Give one flat list of ", 2 * rank, " values: each axis's begin, then each axis's end.");
  if (given.empty() || (given.size() == 2 && given[0] != 1)) {
    throw Rejection("Fail: Pads tensor should be a 1D tensor", rule);
  }
  if (call.pad.values.size() != 2 * rank) {
    throw Rejection("Fail: Pads tensor size should be equal to twice the input dimension count",
                    rule);
  }
  AxisWidths widths;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    widths.push_back({call.pad.values[axis], call.pad.values[rank + axis]});
  }
  return widths;
}

inline PadArgument write(const AxisWidths& widths, Mode /*mode*/) {
  PadArgument pad;
  for (const Widths& axis : widths) pad.values.push_back(axis.before);
  for (const Widths& axis : widths) pad.values.push_back(axis.after);
  return pad;
}

inline void check_empty_input(const Dims& shape, const Dims& output, Mode mode) {
  if (mode == Mode::wrap)
    throw Rejection("Fail: Unexpected mode of 3", "Mode wrap takes no empty input.");
  for (std::size_t axis = 0; axis < shape.size() && mode != Mode::constant; ++axis) {
    if (shape[axis] != 0 || output[axis] <= 0) continue;
    throw Rejection(
        join("Fail: Cannot use '", mode, "' mode to pad dimension with a value of 0. Input shape:{",
             listed(shape, ","), "}"),
        empty_axis_rule(axis));
  }
}

[[noreturn]] inline void refuse_reflection(const Dims& shape, const AxisWidths& widths,
                                           std::size_t axis) {
  const std::int64_t size = kept(shape[axis], widths[axis]);
  // The runtime merges the last padded axis with those after it, and reports the merged sizes.
  std::uint64_t inner = 1;
  if (!crops(widths[axis]) && std::none_of(widths.begin() + axis + 1, widths.end(), changes)) {
    for (std::size_t later = axis + 1; later < shape.size(); ++later) inner *= shape[later];
  }
  const bool is_before = widths[axis].before >= size;
  const std::string words =
      size * inner == 1
          ? " requires axis length >= 2 after slicing"
          : join(is_before ? ": pre" : ": post", "-pad (",
                 (is_before ? widths[axis].before : widths[axis].after) * inner,
                 ") exceeds maximum allowed (", size * inner - 1, ") for axis ", axis);
  throw Rejection(
      join("InvalidArgument: Pad reflect", words, ". Input shape:{", listed(shape, ","), "}"),
      join("In mode reflect, the widths of axis ", axis, " can be at most ", size - 1,
           ", one less than its size after cropping."));
}

inline void check_reads(const Dims& shape, const AxisWidths& widths, Mode mode) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (kept(shape[axis], widths[axis]) > 0) continue;
    const int number = mode == Mode::reflect ? 1 : mode == Mode::edge ? 2 : 3;
    throw Rejection(join("Fail: Pad: invalid mode: ", number, " with zero effective input extent"),
                    join("Pad crops first, and that must leave something of axis ", axis, "."));
  }
  for (std::size_t axis = 0; axis < shape.size() && mode == Mode::reflect; ++axis) {
    if (widest(widths[axis]) >= kept(shape[axis], widths[axis]))
      refuse_reflection(shape, widths, axis);
  }
}

inline Accepted run(const Call& call) {
  const Mode mode = known_mode(modes, call, "Fail: Invalid 'mode' attribute value");
  const AxisWidths widths = read(call);
  if (widths.empty()) {
    throw Rejection("Fail: Input tensor has no dimensions", "The input needs at least one axis.");
  }
  const Dims output = summed(call.shape, widths);
  if (is_empty(call.shape)) check_empty_input(call.shape, output, mode);
  if (*std::min_element(output.begin(), output.end()) < 0) {
    throw Rejection("Fail: Tensor shape.Size() must be >= 0", below_zero_rule);
  }
  if (mode != Mode::constant && !is_empty(call.shape)) check_reads(call.shape, widths, mode);
  return {output};
}

inline constexpr Dialect dialect{
    .name = "onnx",
    .title = "ONNX Runtime",
    .imports = "from onnxscript import opset19 as op",
    .order = "each axis's begin, then each axis's end",
    .versions = versions,
    .modes = modes,
    .read = read,
    .write = write,
    .run = run,
    .code =
        [](const Call& call, const std::string& input) {
          return python_call("op.Pad", input, with_square_brackets(call.pad), call.mode,
                             "constant_value", call.pad.fill);
        },
    .has_slices = false,
    .remark = "op is onnxscript's opset19; the list is the Pad node's pads input.",
    .crops_first = [](Mode mode) { return mode != Mode::constant; },
    .label =
        [](const Call& call, std::size_t axis, AxisChange& change) {
          change.before = {change.before.width, "begin", axis};
          change.after = {change.after.width, "end", call.shape.size() + axis};
        },
};

}  // namespace ndpad::calculator::in_onnx
