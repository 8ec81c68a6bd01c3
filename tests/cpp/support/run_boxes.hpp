// Runs planned boxes one element at a time, so that a plan is tested without a back end.
#pragma once

#include <cstring>

#include "plan/box.hpp"
#include "support/common.hpp"

namespace ndpad::test {

inline void run_plainly(const CopyPlan& plan, DType dtype, const std::byte* input,
                        std::byte* output) {
  Dims shape;
  for (const CopyAxis& axis : plan.axes) shape.push_back(axis.out_size);
  std::int64_t written = 0;
  for_each_index(shape, [&](const Dims& index) {
    std::int64_t source = plan.in_offset;
    std::byte* target = output;
    int fill = no_fill;
    std::optional<std::int64_t> channel;
    for (std::size_t level = 0; level < index.size(); ++level) {
      const CopyAxis& axis = plan.axes[level];
      std::int64_t position = index[level] - axis.shift;
      target += index[level] * axis.out_stride;
      if (axis.picks_fill) channel = index[level];
      if (position < 0 || position >= axis.size) {
        const Border border = position < 0 ? axis.before : axis.after;
        fill = std::max(fill, border.fill);
        position = border.fill == no_fill ? reference_source(border.mode, axis.size, position) : 0;
      }
      if (position % (axis.gap + 1) != 0) fill = std::max(fill, axis.before.fill);
      source += position / (axis.gap + 1) * axis.in_stride;
    }
    if (fill == no_fill) {
      std::memcpy(target, input + source, plan.element_size);
    } else if (const Fill& value = plan.fills[fill]) {
      for (std::int64_t byte = 0; byte < plan.element_size; ++byte) {
        target[byte] = value->bytes()[channel ? *channel * dtype.size + byte % dtype.size
                                              : (written + byte) % value->dtype().size];
      }
    }
    written += plan.element_size;
  });
}

inline void run_boxes(const std::vector<BoxCopy>& boxes, DType dtype, const void* input,
                      void* output) {
  auto* const target = static_cast<std::byte*>(output);
  for (const BoxCopy& box : boxes) {
    run_plainly(
        box.plan, dtype,
        box.source_offset ? target + *box.source_offset : static_cast<const std::byte*>(input),
        target + box.target_offset);
  }
}

}  // namespace ndpad::test
