#include "plan/slabs.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/layout.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

constexpr std::int64_t slab_bytes = std::int64_t{128} << 10;
// A few slabs that outgrow the caches are better left whole, with threads splitting each step.
constexpr std::int64_t fewest_large_slabs = 16;

bool is_untouched(const Spec& spec, std::size_t axis) {
  return spec.axes[axis].before.width == 0 && spec.axes[axis].after.width == 0 &&
         interior_of(spec, axis) == 0 && spec.lon_axis != axis &&
         !(spec.fill && spec.fill->axis == axis) && !(spec.negate && spec.negate->axis == axis);
}

}  // namespace

bool is_slowest(const Layout& layout, std::size_t axis) {
  const std::int64_t own = std::abs(layout.strides[axis]);
  for (std::size_t other = 0; other < layout.shape.size(); ++other) {
    if (own != 0 && layout.shape[other] > 1 && std::abs(layout.strides[other]) > own) return false;
  }
  return true;
}

std::optional<Slabs> find_slabs(const Layout& input, const Spec& spec, const Layout& output) {
  const auto bytes_of = [](const Layout& first, const Layout& second) {
    return std::max(dense_bytes(first.shape, first.dtype.size),
                    dense_bytes(second.shape, second.dtype.size));
  };
  if (bytes_of(input, output) < 2 * slab_bytes || extent_of(input).end == 0) return std::nullopt;
  Slabs slabs{{}, {input, output}, {input, output}};
  auto& [source, target] = slabs.usual;
  for (const std::int64_t axis : axes_in_memory_order(output)) {
    const std::int64_t size = target.shape[axis];
    if (size == 1) continue;
    if (!is_untouched(spec, axis) || !is_slowest(source, axis)) break;
    const std::int64_t depth =
        std::clamp<std::int64_t>(slab_bytes / (bytes_of(source, target) / size), 1, size);
    const std::int64_t count = (size + depth - 1) / depth;
    slabs.axes.insert(slabs.axes.begin(),
                      {count, depth * source.strides[axis], depth * target.strides[axis]});
    slabs.count *= count;
    source.shape[axis] = target.shape[axis] = depth;
    slabs.last = slabs.usual;
    slabs.last.input.shape[axis] = slabs.last.output.shape[axis] = size - (count - 1) * depth;
    if (depth > 1) break;
  }
  const bool are_large = bytes_of(source, target) > 2 * slab_bytes;
  if (slabs.count < (are_large ? fewest_large_slabs : 2)) return std::nullopt;
  return slabs;
}

}  // namespace ndpad
