#include "plan/negation.hpp"

#include <algorithm>

#include "plan/axis_map.hpp"

namespace ndpad {
namespace {

using std::int64_t;

// Evenly spaced cells of an array, by their offset and their axes.
struct Grid {
  int64_t offset = 0;
  std::vector<LineAxis> axes{};

  [[nodiscard]] Grid times(const Grid& other) const {
    Grid product{offset + other.offset, axes};
    product.axes.insert(product.axes.end(), other.axes.begin(), other.axes.end());
    return product;
  }
};

// The chosen channels that the output shows. A stage of a crop may show only some.
std::vector<Grid> channel_grids(const Negation& chosen, const AxisMap& map, int64_t stride) {
  const auto shown = channels_within(chosen, map.size, -map.shift, map.out_size - map.shift);
  std::vector<Grid> grids;
  for (std::size_t first = 0, end = 0; first < shown.size(); first = end) {
    const int64_t step = first + 1 < shown.size() ? shown[first + 1] - shown[first] : 0;
    for (end = first + 1; end < shown.size() && shown[end] - shown[end - 1] == step;) ++end;
    grids.push_back({shown[first] * stride, {{static_cast<int64_t>(end - first), step * stride}}});
  }
  return grids;
}

// The mirror images among the output indices [index, end). All the whole ones are one grid.
void add_mirror_images(std::vector<Grid>& grids, Mode mode, const AxisMap& map, int64_t index,
                       int64_t end, int64_t stride) {
  while (is_pole(mode) && index < end) {
    const Segment image = image_at(mode, map.size, index - map.shift);
    const int64_t rows = std::min(image.length, end - index);
    if (image.step < 0) {
      const bool is_whole = rows == lap_length(mode, map.size);
      const int64_t more = is_whole ? (end - index - rows) / rows / 2 : 0;
      grids.push_back({index * stride, {{rows, stride}}});
      if (more > 0) grids.back().axes.push_back({more + 1, 2 * rows * stride});
      index += more * 2 * rows;
    }
    index += rows;
  }
}

std::vector<BorderPass> passes_over(const std::vector<Grid>& rows, const Negation& chosen,
                                    const Dims& shape, const Spec& spec, const Layout& output,
                                    std::optional<std::size_t> lat) {
  Grid rest;
  std::vector<Grid> channels(1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto& [before, after] = spec.axes[axis];
    const AxisMap map = map_of(shape[axis], spec.axes[axis]);
    const int64_t stride = output.strides[axis];
    if (axis == chosen.axis) {
      channels = channel_grids(chosen, map, stride);
    } else if (axis != lat) {
      // A pole is crossed first, so a constant keeps its sign, and other borders are yet to come.
      const int64_t begin = copies_cells(before) ? 0 : map.body_begin();
      const int64_t end = copies_cells(after) ? map.out_size : map.body_end();
      if (begin == end) return {};
      rest = rest.times({begin * stride, {{end - begin, stride}}});
    }
  }
  std::vector<BorderPass> passes;
  for (const Grid& images : rows) {
    for (const Grid& some : channels) {
      auto [offset, axes] = rest.times(images).times(some);
      std::erase_if(axes, [](LineAxis axis) { return axis.size == 1; });
      merge_lines(axes);
      passes.push_back({offset, {1, 0}, axes, {{{1, Mode::antisymmetric}, false, 1, 0}}});
    }
  }
  return passes;
}

}  // namespace

std::vector<int64_t> channels_within(const Negation& chosen, int64_t size, int64_t begin,
                                     int64_t end) {
  std::vector<int64_t> found;
  for (const int64_t channel : chosen.channels) {
    const int64_t index = channel < 0 ? channel + size : channel;
    if (index >= begin && index < end) found.push_back(index - begin);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::vector<BorderPass> negate_beyond_poles(const Dims& shape, const Spec& spec,
                                            const Layout& output) {
  const std::optional<std::size_t> lat = pole_axis(spec);
  if (!lat) return {};
  const AxisMap map = map_of(shape[*lat], spec.axes[*lat]);
  const int64_t stride = output.strides[*lat];
  std::vector<Grid> rows;
  add_mirror_images(rows, map.before.mode, map, 0, map.body_begin(), stride);
  add_mirror_images(rows, map.after.mode, map, map.body_end(), map.out_size, stride);
  return passes_over(rows, *spec.negate, shape, spec, output, lat);
}

std::vector<BorderPass> negate_channels(const Negation& chosen, const Layout& array) {
  const Spec unpadded(std::vector<Widths>(array.shape.size()), Mode::edge);
  return passes_over({Grid()}, chosen, array.shape, unpadded, array, std::nullopt);
}

}  // namespace ndpad
