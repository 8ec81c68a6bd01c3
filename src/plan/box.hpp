// A box: a rectangular part of a pad's output, with the simpler pad that gives just that part.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ndpad/device.hpp"
#include "plan/copy_plan.hpp"

namespace ndpad {

// A box, planned and ready for a back end.
struct BoxCopy {
  CopyPlan plan;
  std::int64_t target_offset = 0;
  // If set, the box is read from the output at this offset, in place of the input.
  std::optional<std::int64_t> source_offset{};
};

// Each function gives a part of the box. Indices count from the box's own start.
struct Box {
  Box(const Layout& input, Spec spec, const Layout& output);

  // The output indices [begin, end) of an axis.
  [[nodiscard]] Box cut(std::size_t axis, std::int64_t begin, std::int64_t end) const;
  // The output indices from `index` on, which a run of the kind `copy` or `repeat` gives.
  [[nodiscard]] Box run(std::size_t axis, std::int64_t index, const Run& run) const;

  [[nodiscard]] AxisMap map(std::size_t axis) const;

  // Plans the box and appends it, unless it is empty. A GPU takes only so many fills at a launch,
  // so a box with a fill for each channel may become several.
  void add_to(std::vector<BoxCopy>& copies, Device device) const;

  Layout input;
  Spec spec;
  Layout output;
  Extent readable;
  std::int64_t input_offset = 0;
  std::int64_t output_offset = 0;
  bool reads_output = false;  // Then the input and its offset are in the output's memory.
};

}  // namespace ndpad
