// The checks that each version of F.pad makes on a CPU tensor, in its order and its words.
#pragma once

#include <algorithm>
#include <array>

#include "calculator/dialect.hpp"
#include "rules/fail.hpp"
#include "rules/torch_dialect.hpp"

namespace ndpad::calculator::in_torch {

inline constexpr std::array<std::string_view, 3> versions{"2.8.0", "2.14.1", "2.16.0"};
enum class Release : std::uint8_t { v2_8, v2_14, v2_16 };

inline constexpr std::array<std::string_view, 6> side_names{"left",   "right", "top",
                                                            "bottom", "front", "back"};

struct Request {
  Dims shape;
  AxisWidths widths;
  Dims output;
  std::size_t pairs;
  Release release;

  [[nodiscard]] std::size_t rank() const { return shape.size(); }
  [[nodiscard]] std::size_t first_padded() const { return rank() - pairs; }
  // For the last three axes.
  [[nodiscard]] std::string sides(std::size_t axis) const {
    const std::size_t first = 2 * (rank() - 1 - axis);
    return join(side_names[first], " and ", side_names[first + 1]);
  }
};

[[noreturn]] inline void refuse(const std::string& message, const std::string& rule) {
  throw Rejection("RuntimeError: " + message, rule);
}

inline std::string bracketed(const Dims& sizes) { return join("[", listed(sizes), "]"); }

inline void check_allocation(const Dims& output) {
  for (const std::int64_t size : output) {
    if (size >= 0) continue;
    refuse(join("Trying to create tensor with negative dimension ", size, ": ", bracketed(output)),
           below_zero_rule);
  }
  if (count_overflows(output) && !is_empty(output)) {
    refuse("Storage size calculation overflowed with sizes=" + bracketed(output), too_big_rule);
  }
}

inline void check_constant(const Request& request) {
  try {
    torch::check_constant_crop(request.shape, request.widths);
  } catch (const torch::RuntimeError& error) {
    refuse(error.what(), "Negative values cannot remove more elements than their axis has.");
  }
  const auto extends = [](Widths widths) { return widest(widths) > 0; };
  if (std::none_of(request.widths.begin(), request.widths.end(), extends)) return;
  for (std::size_t axis = request.first_padded(); axis < request.rank(); ++axis) {
    if (request.output[axis] >= (request.release == Release::v2_8 ? 1 : 0)) continue;
    refuse(join("The input size ", request.shape[axis], ", plus negative padding ",
                request.widths[axis].before, " and ", request.widths[axis].after,
                " resulted in a negative output size, which is invalid. Check dimension ", axis,
                " of your input."),
           request.output[axis] < 0
               ? too_big_rule
               : "In this version, no axis with a pair may end up empty if any value is positive.");
  }
  check_allocation(request.output);
}

inline void check_rank(const Request& request) {
  const std::size_t others = request.first_padded();
  if (request.pairs >= 1 && request.pairs <= 3 && (others == 1 || others == 2)) return;
  throw Rejection(
      request.release == Release::v2_8
          ? "NotImplementedError: Only 2D, 3D, 4D, 5D padding with non-constant padding are "
            "supported for now"
          : join("NotImplementedError: Padding size ", 2 * request.pairs, " is not supported for ",
                 request.rank(),
                 "D input tensor.\nSupported combinations for non-constant padding:\n"
                 "  - 2D or 3D input: padding size = 2 (pads last dimension)\n"
                 "  - 3D or 4D input: padding size = 4 (pads last 2 dimensions)\n"
                 "  - 4D or 5D input: padding size = 6 (pads last 3 dimensions)"),
      "Modes other than constant take 1 pair on a 2D or 3D input, 2 pairs on 3D or 4D, and 3 pairs "
      "on 4D or 5D.");
}

// Older versions ask only that some padded axis is not empty.
inline void check_older_output(const Request& request, Mode mode) {
  const Dims& in = request.shape;
  const Dims& out = request.output;
  const std::size_t last = request.rank() - 1;
  const bool deep = request.pairs == 3;
  if (*std::max_element(out.begin() + request.first_padded(), out.end()) < 1) {
    refuse(join("input (", deep ? join("D: ", in[last - 2], " ") : "", "H: ", in[last - 1],
                ", W: ", in[last], !deep && mode == Mode::edge ? " " : "",
                ") is too small. Calculated output ", deep ? join("D: ", out[last - 2], " ") : "",
                "H: ", out[last - 1], " W: ", out[last]),
           "In this mode, some axis with a pair must keep at least 1 element.");
  }
}

inline void check_reflect_or_replicate(const Request& request, Mode mode) {
  const Dims& shape = request.shape;
  const Dims& output = request.output;
  if (std::find(shape.begin() + request.first_padded() - 1, shape.end(), 0) != shape.end()) {
    refuse(join("Expected ", request.pairs + 1, "D or ", request.pairs + 2,
                "D (batch mode) tensor with possibly 0 batch size and other non-zero dimensions "
                "for input, but got: ",
                bracketed(shape)),
           "In this mode, only the batch axis may be empty.");
  }
  for (std::size_t pair = 0; pair < request.pairs && mode == Mode::reflect; ++pair) {
    const std::size_t axis = request.rank() - 1 - pair;
    const Widths widths = request.widths[axis];
    if (widest(widths) < shape[axis]) continue;
    refuse(join("Argument #", 4 + 2 * pair,
                ": Padding size should be less than the corresponding input dimension, but got: "
                "padding (",
                widths.before, ", ", widths.after, ") at dimension ", axis, " of input ",
                bracketed(shape)),
           join("In mode reflect, ", request.sides(axis), " can be at most ", shape[axis] - 1,
                ", one less than the size of their axis."));
  }
  const std::int64_t least =
      *std::min_element(output.begin() + request.first_padded(), output.end());
  if (request.pairs > 1 &&
      request.release < (mode == Mode::edge ? Release::v2_14 : Release::v2_16)) {
    check_older_output(request, mode);
  } else if (least < 1) {
    refuse(torch::too_small(shape, output, request.pairs),
           "In this mode, each axis with a pair must keep at least 1 element.");
  }
  // This one kernel resizes its result, which has other checks than making one.
  if (mode == Mode::reflect && request.pairs == 2 && (least < 0 || count_overflows(output))) {
    if (!is_empty(output)) {
      refuse("numel: integer multiplication overflow", least < 0 ? below_zero_rule : too_big_rule);
    }
    return;
  }
  check_allocation(output);
}

// Circular padding is a series of copies between slices. Their checks are all that stops a width
// from reaching past what a crop has left.
struct Slice {
  Slice(std::int64_t size, std::int64_t from, std::int64_t to)
      : start(std::clamp<std::int64_t>(from < 0 ? from + size : from, 0, size)),
        stop(std::clamp(to < 0 ? to + size : to, start, size)) {}
  [[nodiscard]] std::int64_t length() const { return stop - start; }

  std::int64_t start;
  std::int64_t stop;
};

inline constexpr const char* wrap_rule =
    "Mode circular crops first, so a positive value can be at most what the crop leaves of its "
    "axis.";

inline void check_copy(const Dims& to, const Dims& from) {
  Dims both = to;
  for (std::size_t axis = to.size(); axis-- > 0;) {
    if (to[axis] != from[axis] && to[axis] != 1 && from[axis] != 1) {
      refuse(join("The size of tensor a (", to[axis], ") must match the size of tensor b (",
                  from[axis], ") at non-singleton dimension ", axis),
             wrap_rule);
    }
    if (to[axis] == 1) both[axis] = from[axis];
  }
  if (both == to) return;
  refuse(join("output with shape ", bracketed(to), " doesn't match the broadcast shape ",
              bracketed(both)),
         wrap_rule);
}

inline void check_border_copy(const Dims& output, std::size_t axis, Slice to, Slice from) {
  if (to.start == from.start && to.stop == from.stop) return;
  // PyTorch sees an overlap only between slices that are each one block of memory.
  const bool dense =
      std::all_of(output.begin(), output.begin() + axis, [](auto n) { return n == 1; });
  if (dense && !is_empty(output) && std::max(to.start, from.start) < std::min(to.stop, from.stop)) {
    refuse(
        "unsupported operation: some elements of the input tensor and the written-to tensor refer "
        "to a single memory location. Please clone() the tensor before performing the operation.",
        wrap_rule);
  }
  Dims to_shape = output;
  Dims from_shape = output;
  to_shape[axis] = to.length();
  from_shape[axis] = from.length();
  check_copy(to_shape, from_shape);
}

// Returns whether the values are defined.
inline bool check_circular(const Request& request) {
  const Dims& shape = request.shape;
  const Dims& output = request.output;
  const auto positive = [](std::int64_t value) { return std::max<std::int64_t>(value, 0); };
  const auto removed = [](std::int64_t value) {
    return -std::clamp<std::int64_t>(value, -INT64_MAX, 0);
  };
  Dims to = output;
  Dims from = shape;
  bool defined = true;
  for (std::size_t axis = request.first_padded(); axis < request.rank(); ++axis) {
    const auto [before, after] = request.widths[axis];
    if (std::max(before, after) > shape[axis]) {
      refuse("Padding value causes wrapping around more than once.",
             join("In mode circular, ", request.sides(axis), " can be at most ", shape[axis],
                  ", the size of their axis."));
    }
    if (output[axis] < 0) refuse(torch::circular_too_small, below_zero_rule);
    to[axis] = Slice(output[axis], positive(before), output[axis] - positive(after)).length();
    from[axis] = Slice(shape[axis], removed(before), shape[axis] - removed(after)).length();
    defined = defined && std::max(before, after) <= kept(shape[axis], {before, after});
  }
  check_allocation(output);
  check_copy(to, from);
  for (std::size_t axis = request.first_padded(); axis < request.rank(); ++axis) {
    const auto [before, after] = request.widths[axis];
    const std::int64_t size = output[axis];
    if (!exact_sum(shape[axis], {before, after})) break;
    const std::int64_t end = size - positive(after);
    if (before > 0) check_border_copy(output, axis, {size, 0, before}, {size, end - before, end});
    if (after > 0) {
      check_border_copy(output, axis, {size, end, size},
                        {size, positive(before), positive(before) + after});
    }
  }
  return defined || is_empty(output);
}

}  // namespace ndpad::calculator::in_torch
