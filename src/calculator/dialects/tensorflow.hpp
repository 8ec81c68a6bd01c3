// tf.pad: exactly one pair for each axis, first axis first.
#pragma once

#include <array>

#include "calculator/dialect.hpp"
#include "rules/fail.hpp"

namespace ndpad::calculator::in_tensorflow {

inline constexpr std::array<std::string_view, 1> versions{"2.22.1"};

inline constexpr std::array<ModeName, 3> modes{{
    {"constant", Mode::constant},
    {"reflect", Mode::reflect},
    {"symmetric", Mode::symmetric},
}};

[[noreturn]] inline void refuse(const std::string& message, const std::string& rule) {
  throw Rejection("InvalidArgumentError: " + message, rule);
}

inline AxisWidths read(const Call& call) {
  const Dims given = shape_of(call.pad);
  const std::string rule = call.shape.empty() ? "The input needs at least one axis."
                                              : join("Give a [before, after] pair for each of the ",
                                                     call.shape.size(), " axes, first axis first.");
  if (given.size() != 2 || given[1] != 2) {
    refuse(join("paddings must be a matrix with 2 columns: [", listed(given, ","), "]"), rule);
  }
  if (call.pad.values.size() != 2 * call.shape.size()) {
    refuse("The first dimension of paddings must be the rank of inputs", rule);
  }
  return *broadcast(call);
}

inline void check_axis(std::int64_t size, Widths widths, Mode mode) {
  if (crops(widths)) {
    refuse(join(mode == Mode::constant ? "P" : "p", "addings must be non-negative: ", widths.before,
                " ", widths.after),
           no_cropping_rule);
  }
  if (mode == Mode::reflect && widest(widths) >= size) {
    refuse(join("paddings must be less than the dimension size: ", widths.before, ", ",
                widths.after, " not less than ", size),
           join("In mode REFLECT, a width must be less than the size of its axis, ", size, "."));
  }
  if (mode == Mode::symmetric && widest(widths) > size) {
    refuse(join("paddings must be no greater than the dimension size: ", widths.before, ", ",
                widths.after, " greater than ", size),
           join("In mode SYMMETRIC, a width can be at most the size of its axis, ", size, "."));
  }
}

inline Accepted run(const Call& call) {
  const Mode mode = known_mode(modes, call,
                               "ValueError: Value of argument `mode` expected to be one of "
                               "\"CONSTANT\", \"REFLECT\", or \"SYMMETRIC\". Received `mode` = " +
                                   upper_case(call.mode));
  const std::size_t rank = call.shape.size();
  const std::size_t most = mode == Mode::constant ? 8 : 5;
  if (rank > most) {
    throw Rejection(join("UnimplementedError: inputs rank not in [0,", most, "]: ", rank),
                    join("This mode takes at most ", most, " axes."));
  }
  const AxisWidths widths = read(call);
  std::size_t merged_rank = 0;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    check_axis(call.shape[axis], widths[axis], mode);
    if (axis == 0 || changes(widths[axis]) || changes(widths[axis - 1])) ++merged_rank;
  }
  const Dims output = summed(call.shape, widths);
  if (merged_rank > 6 && !is_empty(output)) {
    refuse("Only ranks up to 6 supported",
           "The input can have at most 6 axes, where neighbours without padding count as one.");
  }
  return {output};
}

inline constexpr Dialect dialect{
    .name = "tensorflow",
    .title = "TensorFlow",
    .imports = "import tensorflow as tf",
    .versions = versions,
    .modes = modes,
    .read = read,
    .write = write_rows,
    .run = run,
    .code =
        [](const Call& call, const std::string& input) {
          return python_call("tf.pad", input, with_square_brackets(call.pad), upper_case(call.mode),
                             "constant_values", call.pad.fill);
        },
};

}  // namespace ndpad::calculator::in_tensorflow
