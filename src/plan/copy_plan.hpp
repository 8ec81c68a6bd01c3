// The copying part of a pad, reduced to as few axes as its two layouts allow.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ndpad/spec.hpp"
#include "plan/layout.hpp"
#include "plan/runs.hpp"

namespace ndpad {

// In bytes. A wider row stays an axis, so that threads can split it.
inline constexpr std::int64_t widest_merged_element = 16384;

struct CopyAxis : AxisMap {
  std::int64_t in_stride = 0;
  std::int64_t out_stride = 0;
  bool picks_fill = false;  // The fills have an item for each of its indices.
};

// One item of the array's type, or one for each channel. Without it, the cells may have any value.
using Fill = std::optional<Scalar>;

struct CopyPlan {
  // Sorted by falling output stride. There is at least one, unless the output has no bytes.
  std::vector<CopyAxis> axes;
  // Unpadded inner axes that are contiguous on both sides are merged into one wide element.
  std::int64_t element_size = 0;
  std::int64_t in_offset = 0;  // Where cropping moved the first element to.
  Extent readable;
  std::vector<Fill> fills;

  // The output bytes that the axes from `level` on span.
  [[nodiscard]] std::int64_t block_bytes(std::size_t level) const {
    std::int64_t bytes = element_size;
    for (; level < axes.size(); ++level) bytes *= axes[level].out_size;
    return bytes;
  }
};

// The input's fastest axis, if that is not the output's, so that the copy has to transpose.
std::optional<std::size_t> transposed_axis(const CopyPlan& plan);

// Borders in `empty` and in the computing modes get no value. Only the CPU takes `interior`.
CopyPlan plan_copy(const Layout& input, const Spec& spec, const Layout& output);

}  // namespace ndpad
