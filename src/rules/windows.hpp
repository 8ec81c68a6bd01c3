// What a request for windows means, and its checks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "ndpad/windows.hpp"

namespace ndpad {

// Positions then stay within 64 bits, as neither an axis nor a window may span more than half this.
inline constexpr std::int64_t farthest_start = std::int64_t{1} << 62;

// The `count` axes that windows move along: those given, or else the last ones that are free.
Dims window_axes(std::size_t rank, std::size_t count, const Dims& given,
                 std::optional<std::size_t> batch_axis, std::optional<std::size_t> channel_axis);

// A Windowing that fits an array and its starts, with the defaults filled in.
struct Cuts {
  Cuts(const Dims& array_shape, const Dims& starts_shape, const Windowing& windowing);

  // The result's axis for one of the array's, which is not the batch's.
  [[nodiscard]] std::size_t result_axis(std::size_t axis) const {
    return leading + axis - (batch_axis && *batch_axis < axis ? 1 : 0);
  }

  Dims axes;
  Dims size;
  Dims step;
  std::optional<std::size_t> batch_axis;
  Spec spec;            // The sides that a window can reach have the width 1, and none is `empty`.
  std::size_t leading;  // How many of the result's first axes count the windows.
  Dims shape;           // Of the result.
};

void check_start_type(DType dtype);

[[noreturn]] void refuse_start(const std::string& start);

// Converts a start of any integer type. Throws if it is too far out.
template <class T>
std::int64_t checked_start(T start) {
  if (std::cmp_greater(start, farthest_start) || std::cmp_less(start, -farthest_start)) {
    refuse_start(std::to_string(start));
  }
  return static_cast<std::int64_t>(start);
}

// The type that add_windows() sums in and takes its weights in. For complex numbers, that of a
// part.
DType weight_dtype(DType target);

// Throws unless add_windows() can add these values, times any weights, into such a target.
void check_addends(const Cuts& cuts, DType target, const Layout& values, const Layout* weights);

}  // namespace ndpad
