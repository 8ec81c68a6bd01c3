#include "plan/merge_axes.hpp"

#include <algorithm>

namespace ndpad {
namespace {

bool continues(const CopyAxis& outer, const CopyAxis& inner) {
  return !outer.has_border() && !inner.has_border() && !outer.picks_fill && !inner.picks_fill &&
         outer.in_stride == inner.in_stride * inner.size &&
         outer.out_stride == inner.out_stride * inner.size;
}

}  // namespace

void merge_axes(CopyPlan& plan, std::size_t first) {
  std::vector<CopyAxis>& axes = plan.axes;
  std::size_t kept = first;
  for (std::size_t i = first; i < axes.size(); ++i) {
    if (kept > first && continues(axes[kept - 1], axes[i])) {
      const std::int64_t size = axes[kept - 1].size * axes[i].size;
      axes[kept - 1] = {{size, size}, axes[i].in_stride, axes[i].out_stride};
    } else {
      axes[kept++] = axes[i];
    }
  }
  axes.resize(kept);
  const CopyAxis& last = axes.back();
  const std::int64_t size = plan.element_size;
  if (kept > std::max<std::size_t>(first, 1) && !last.has_border() && !last.picks_fill &&
      last.in_stride == size && last.out_stride == size &&
      last.size * size <= widest_merged_element) {
    plan.element_size *= last.size;
    axes.pop_back();
  }
}

}  // namespace ndpad
