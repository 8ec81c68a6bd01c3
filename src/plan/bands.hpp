// A large pad of extremes and means, cut along its slowest padded axis. A band is a few rows of the
// body with their borders on the other axes. While it is in a core's cache, it is also taken into
// the statistic of the cut axis.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "ndpad/spec.hpp"
#include "ndpad/view.hpp"
#include "plan/pad_plan.hpp"

namespace ndpad {

// The output is dense. It is `blocks` blocks of rows, one for each index of the slower axes.
struct Bands {
  Layout input;
  Layout output;
  Spec inner;  // Without the widths of the cut axis.
  Dims order;  // The output's axes, from the slowest.
  std::size_t axis;
  Widths widths;
  Mode mode;
  std::int64_t blocks;
  std::int64_t rows;     // Of a block's body.
  std::int64_t row;      // In elements, with its borders.
  bool is_side_by_side;  // Whether the lines of the axis's own pass would be.
  bool is_plain_copy;    // Whether the body of a block has the input's bytes, in their order.

  // Of a block's first row of the body, in the input and in the output.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> offsets_of(std::int64_t block) const;

  [[nodiscard]] PadPlan plan_band(std::int64_t depth) const;
  // These take the statistic, as one row for each block. The first pads the later axes of those
  // rows in place, and the second copies them to the output's borders.
  [[nodiscard]] PadPlan plan_corners() const;
  [[nodiscard]] PadPlan plan_borders() const;
};

// Nothing if the blocks are small, or the pad has anything else in it.
std::optional<Bands> find_bands(const Layout& input, const Spec& spec, const Layout& output);

}  // namespace ndpad
