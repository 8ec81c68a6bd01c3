// A whole pad: the copying, then a pass for each axis that has computed borders.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ndpad/device.hpp"
#include "ndpad/spec.hpp"
#include "plan/boxes.hpp"

namespace ndpad {

// The part of a computed border that the result shows.
struct ComputedBorder {
  Side side;  // The value of a ramp has the type to compute it in.
  bool is_before;
  std::int64_t count;   // Cells on each line, stored right beside the input.
  std::int64_t hidden;  // Cells that a crop removed between those and the input.
};

struct LineAxis {
  std::int64_t size;
  std::int64_t stride;
};

// Sorts by falling stride, and joins what it can. It leaves at least one axis.
void merge_lines(std::vector<LineAxis>& axes);

// Extends every line along one axis in place, reading what the copy and earlier passes wrote.
struct BorderPass {
  std::int64_t offset = 0;       // Of the first input cell of the first line.
  LineAxis along{};              // The input cells of one line.
  std::vector<LineAxis> across;  // The lines: at least one axis, by falling stride.
  std::vector<ComputedBorder> borders;
};

struct PadPlan {
  DType dtype;
  std::vector<BoxCopy> copies;  // Usually one.
  std::vector<BorderPass> passes;
  // Where a crop removes cells that a pass reads, the steps above write to `staging_bytes` of
  // temporary memory, and this plan goes on from there.
  std::unique_ptr<PadPlan> rest;
  std::int64_t staging_bytes = 0;
};

// The arguments have passed the checks in rules/ and plan/layout.hpp.
// For a GPU a plain copy is one box.
PadPlan plan_pad(const Layout& input, const Spec& spec, const Layout& output,
                 Device device = Device::cpu);

}  // namespace ndpad
