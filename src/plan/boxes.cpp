#include "plan/boxes.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/interior.hpp"
#include "plan/poles.hpp"
#include "rules/corners.hpp"
#include "rules/modes.hpp"

namespace ndpad {
namespace {

// In bytes. A box takes a kernel call for each contiguous span, so short ones are not worth it.
constexpr std::int64_t shortest_span = 4096;

// The outer axes whose borders are worth boxes of their own, slowest first.
Dims split_axes(const Layout& input, const Spec& spec, const Layout& output) {
  Dims axes;
  // The output must hold all of the input.
  if (any_side(spec, crops)) return axes;
  for (const std::int64_t axis : axes_in_memory_order(output)) {
    const std::int64_t border = output.shape[axis] - input.shape[axis];
    if (border > 2 * input.shape[axis] &&
        border * std::abs(output.strides[axis]) >= shortest_span) {
      axes.push_back(axis);
    }
  }
  return axes;
}

// Threads share a change of memory order by the input's tiles, which may be few. So borders that
// dwarf the input are copied from the part of the output that is already there.
void add_in_two_steps(std::vector<BoxCopy>& copies, Box rest, const Dims& axes, Device device) {
  std::int64_t body_offset = 0;
  for (std::size_t axis = 0; !axes.empty() && axis < rest.spec.axes.size(); ++axis) {
    body_offset += rest.spec.axes[axis].before.width * rest.output.strides[axis];
  }
  std::vector<Box> borders;
  for (const std::int64_t axis : axes) {
    const AxisMap map = rest.map(axis);
    borders.push_back(rest.cut(axis, 0, map.body_begin()));
    borders.push_back(rest.cut(axis, map.body_end(), map.out_size));
    rest = rest.cut(axis, map.body_begin(), map.body_end());
  }
  rest.add_to(copies, device);
  for (Box& border : borders) {
    border.input.strides = rest.output.strides;
    border.input_offset = body_offset;
    border.reads_output = true;
    border.add_to(copies, device);
  }
}

}  // namespace

std::vector<BoxCopy> plan_copies(const Layout& input, const Spec& spec, const Layout& output,
                                 Device device) {
  std::vector<BoxCopy> copies;
  if (extent_of(output).end == 0) return copies;
  if (pole_axis(spec)) {
    const Box whole(input, spec, output);
    between_poles(whole).add_to(copies, device);
    add_pole_borders(copies, whole, device);
    return copies;
  }
  if (device == Device::cpu) {
    copies.push_back({plan_copy(input, spec, output)});
    if (!transposed_axis(copies.front().plan)) return copies;
    copies.clear();
  }
  if (has_interior(spec)) {
    add_fill_and_lattice(copies, {input, spec, output}, device);
  } else {
    const Dims axes = device == Device::cpu ? split_axes(input, spec, output) : Dims();
    add_in_two_steps(copies, {input, spec, output}, axes, device);
  }
  return copies;
}

}  // namespace ndpad
