#include "plan/interior.hpp"

#include <algorithm>
#include <utility>

namespace ndpad {

Lattice lattice_of(const AxisMap& axis, std::int64_t gap) {
  Lattice lattice{{Run::Kind::copy, 1, no_fill, 0, 0}, 0};
  if (axis.size == 0) return lattice;
  const std::int64_t step = axis.size == 1 ? 1 : gap + 1;
  const AxisMap spread{(axis.size - 1) * step + 1, axis.out_size, axis.shift};
  if (spread.body_begin() == spread.body_end()) return lattice;
  const std::int64_t begin = spread.body_begin() - axis.shift;
  lattice.cells.source = begin == 0 ? 0 : (begin - 1) / step + 1;
  lattice.cells.count = (spread.body_end() - axis.shift - 1) / step + 1 - lattice.cells.source;
  lattice.index = axis.shift + lattice.cells.source * step;
  return lattice;
}

void add_fill_and_lattice(std::vector<BoxCopy>& copies, Box whole, Device device) {
  const std::vector<std::int64_t> gaps = std::exchange(whole.spec.interior, {});
  const std::size_t spread = std::ranges::max_element(gaps) - gaps.begin();
  Box fill = whole;
  fill.input = {whole.input.dtype, whole.output.shape, whole.input.strides};
  fill.input.shape[spread] = 0;
  for (auto& [before, after] : fill.spec.axes) before.width = after.width = 0;
  fill.spec.axes[spread].after.width = whole.output.shape[spread];
  fill.add_to(copies, device);

  whole.spec.fill.reset();
  for (std::size_t axis = 0; axis < gaps.size(); ++axis) {
    const auto [cells, index] = lattice_of(whole.map(axis), gaps[axis]);
    if (cells.count == 0) return;
    whole = whole.run(axis, index, cells);
    if (cells.count > 1) whole.output.strides[axis] *= gaps[axis] + 1;
  }
  whole.add_to(copies, device);
}

}  // namespace ndpad
