#include "plan/boxes.hpp"

#include <algorithm>
#include <cstdlib>

#include "rules/modes.hpp"

namespace ndpad {
namespace {

// A box takes a call for each of its contiguous pieces.
constexpr std::int64_t smallest_piece = 256;

// The outer axes whose borders are worth boxes of their own, slowest first.
Dims split_axes(const Layout& input, const Spec& spec, const Layout& output) {
  Dims axes;
  // The output must hold all of the input.
  if (any_side(spec, crops)) return axes;
  for (const std::int64_t axis : axes_in_memory_order(output)) {
    const std::int64_t border = output.shape[axis] - input.shape[axis];
    if (border > input.shape[axis] / 8 && any_side(spec.axes[axis], reads_input) &&
        border * std::abs(output.strides[axis]) >= smallest_piece) {
      axes.push_back(axis);
    }
  }
  return axes;
}

}  // namespace

std::vector<BoxCopy> plan_copies(const Layout& input, const Spec& spec, const Layout& output) {
  std::vector<BoxCopy> boxes;
  boxes.push_back({plan_copy(input, spec, output)});
  if (!transposed_axis(boxes.front().plan)) return boxes;
  const Dims axes = split_axes(input, spec, output);
  if (axes.empty()) return boxes;

  const Layout body{input.dtype, input.shape, output.strides};
  std::int64_t body_offset = 0;
  for (std::size_t axis = 0; axis < spec.axes.size(); ++axis) {
    body_offset += spec.axes[axis].before.width * output.strides[axis];
  }

  // Each axis in turn has its two borders cut off what is left. Cropping selects them.
  Spec rest = spec;
  Layout box = output;
  std::int64_t offset = 0;
  for (const std::int64_t axis : axes) {
    const std::int64_t size = input.shape[axis];
    const std::int64_t before = spec.axes[axis].before.width;
    const std::int64_t after = spec.axes[axis].after.width;
    const auto select = [&](Widths widths) {
      rest.axes[axis].before.width = widths.before;
      rest.axes[axis].after.width = widths.after;
      box.shape[axis] = widths.before + size + widths.after;
    };
    select({before, -size});
    boxes.push_back({plan_copy(body, rest, box), offset, body_offset});
    offset += before * output.strides[axis];
    select({-size, after});
    boxes.push_back(
        {plan_copy(body, rest, box), offset + size * output.strides[axis], body_offset});
    select({0, 0});
  }
  boxes.front() = {plan_copy(input, rest, box), offset};
  return boxes;
}

}  // namespace ndpad
