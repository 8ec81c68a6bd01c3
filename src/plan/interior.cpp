#include "plan/interior.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "rules/modes.hpp"

namespace ndpad {
namespace {

// Each axis that is written together with its gaps doubles the number of boxes.
constexpr std::size_t most_grouped_axes = 3;

struct Gap {
  std::size_t axis;
  std::int64_t cells;
};

// There is only one fill, so the order of the axes makes no difference.
class Spreader {
 public:
  Spreader(std::vector<BoxCopy>& copies, Side fill, Device device)
      : copies_(copies), fill_(std::move(fill)), device_(device) {}

  void add(const Box& box, std::span<const Gap> gaps) const {
    if (gaps.empty()) return box.add_to(copies_, device_);
    const auto [axis, gap] = gaps.front();
    const auto [cells, first] = lattice_of(box.map(axis), gap);
    const std::int64_t size = box.output.shape[axis];
    if (cells.count == 0) return add_fill(box);
    const std::int64_t last = first + (cells.count - 1) * (gap + 1);
    Box lattice = box.run(axis, first, cells);
    gaps = gaps.subspan(1);
    if (cells.count == 1) return add(padded(lattice, axis, first, size - 1 - last), gaps);

    const std::int64_t stride = lattice.output.strides[axis];
    const Run all_but_last{Run::Kind::copy, 1, no_fill, cells.count - 1, 0};
    const Run only_last{Run::Kind::copy, 1, no_fill, 1, cells.count - 1};
    lattice.output.strides[axis] *= gap + 1;
    add_fill(box.cut(axis, 0, first));
    if (gaps.size() >= most_grouped_axes || box.spec.axes.size() + 1 >= max_rank) {
      add_gaps(lattice.run(axis, 0, all_but_last), gap, stride);
      add_fill(box.cut(axis, last + 1, size));
      return add(lattice, gaps);
    }
    // Where the last cell has room for a gap too, it needs no box of its own.
    if (last + gap < size) {
      add(with_gaps(lattice, gap, stride), gaps);
      return add_fill(box.cut(axis, last + gap + 1, size));
    }
    add(with_gaps(lattice.run(axis, 0, all_but_last), gap, stride), gaps);
    Box tail = lattice.run(axis, cells.count - 1, only_last);
    tail.output.strides[axis] = stride;
    add(padded(tail, axis, 0, size - 1 - last), gaps);
  }

 private:
  [[nodiscard]] Box padded(Box box, std::size_t axis, std::int64_t before,
                           std::int64_t after) const {
    box.spec.axes[axis] = {fill_, fill_};
    box.spec.axes[axis].before.width = before;
    box.spec.axes[axis].after.width = after;
    box.output.shape[axis] += before + after;
    box.output_offset -= before * box.output.strides[axis];
    return box;
  }

  // One more axis, of a cell and the gap after it.
  [[nodiscard]] Box with_gaps(Box box, std::int64_t gap, std::int64_t stride) const {
    box.input.shape.push_back(1);
    box.input.strides.push_back(0);
    box.output.shape.push_back(1);
    box.output.strides.push_back(stride);
    box.spec.axes.emplace_back();
    return padded(box, box.input.shape.size() - 1, 0, gap);
  }

  void add_gaps(const Box& lattice, std::int64_t gap, std::int64_t stride) const {
    add_fill(with_gaps(lattice, gap, stride).cut(lattice.spec.axes.size(), 1, gap + 1));
  }

  void add_fill(Box box) const {
    for (std::size_t axis = 0; axis < box.spec.axes.size(); ++axis) {
      if (box.spec.fill && box.spec.fill->axis == axis) continue;
      box.input.shape[axis] = 0;
      box.spec.axes[axis].before.width = 0;
      box.spec.axes[axis].after = fill_;
      box.spec.axes[axis].after.width = box.output.shape[axis];
    }
    box.add_to(copies_, device_);
  }

  std::vector<BoxCopy>& copies_;
  Side fill_;
  Device device_;
};

}  // namespace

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

void add_spread(std::vector<BoxCopy>& copies, Box whole, Device device) {
  std::vector<Gap> gaps;
  for (const std::int64_t axis : axes_in_memory_order(whole.output)) {
    const std::int64_t gap = interior_of(whole.spec, axis);
    if (gap > 0) gaps.push_back({static_cast<std::size_t>(axis), gap});
  }
  whole.spec.interior.clear();
  Spreader(copies, whole.spec.axes[gaps.front().axis].before, device).add(whole, gaps);
}

}  // namespace ndpad
