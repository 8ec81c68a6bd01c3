#include "plan/bands.hpp"

#include <algorithm>

#include "plan/layout.hpp"
#include "plan/slabs.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

// A smaller one stays in a core's cache as it is.
constexpr std::int64_t least_block_bytes = std::int64_t{512} << 10;

bool is_padded(const Side& side) { return side.width != 0; }

bool is_other_border(const Side& side) {
  return crops(side) || (side.width > 0 && (!is_statistic(side.mode) || side.mode == Mode::median));
}

Layout statistic_layout(const Bands& bands) {
  Dims shape = bands.output.shape;
  shape[bands.axis] = 1;
  return dense_layout(bands.output.dtype, shape, bands.order);
}

}  // namespace

std::pair<std::int64_t, std::int64_t> Bands::offsets_of(std::int64_t block) const {
  std::pair<std::int64_t, std::int64_t> offsets{0, widths.before * output.strides[axis]};
  for (auto slower = std::ranges::find(order, axis); slower != order.begin();) {
    const std::int64_t size = input.shape[*--slower];
    offsets.first += block % size * input.strides[*slower];
    offsets.second += block % size * output.strides[*slower];
    block /= size;
  }
  return offsets;
}

PadPlan Bands::plan_band(std::int64_t depth) const {
  Layout source = input;
  Layout target = output;
  for (auto slower = order.begin(); *slower != static_cast<std::int64_t>(axis); ++slower) {
    source.shape[*slower] = target.shape[*slower] = 1;
  }
  source.shape[axis] = target.shape[axis] = depth;
  return plan_pad(source, inner, target);
}

PadPlan Bands::plan_corners() const {
  Dims shape = input.shape;
  shape[axis] = 1;
  PadPlan plan;
  plan.dtype = output.dtype;
  plan.passes = plan_passes(shape, inner, statistic_layout(*this));
  std::erase_if(plan.passes, [&](const BorderPass& pass) { return pass.axis < axis; });
  return plan;
}

PadPlan Bands::plan_borders() const {
  PadPlan plan;
  plan.dtype = output.dtype;
  Layout source = statistic_layout(*this);
  source.strides[axis] = 0;
  Layout target = output;
  const Spec unpadded(std::vector<Widths>(order.size()), Mode::edge);
  const auto add = [&](std::int64_t first, std::int64_t count) {
    source.shape[axis] = target.shape[axis] = count;
    if (count == 0) return;
    plan.copies.push_back({plan_copy(source, unpadded, target), first * output.strides[axis]});
  };
  add(0, widths.before);
  add(widths.before + rows, widths.after);
  return plan;
}

std::optional<Bands> find_bands(const Layout& input, const Spec& spec, const Layout& output) {
  const std::int64_t size = output.dtype.size;
  if (dense_bytes(output.shape, size) < least_block_bytes || extent_of(input).end == 0 ||
      any_side(spec, is_other_border) || !any_side(spec, is_padded) || has_interior(spec) ||
      spec.fill || spec.negate || spec.lon_axis) {
    return std::nullopt;
  }
  const Dims order = axes_in_memory_order(output);
  if (!is_dense(output, order)) return std::nullopt;
  Layout block = input;
  std::int64_t blocks = 1;
  auto next = order.begin();
  for (;; ++next) {
    if (input.shape[*next] > 1 && !is_slowest(block, *next)) return std::nullopt;
    if (any_side(spec.axes[*next], is_padded)) break;
    blocks *= std::exchange(block.shape[*next], 1);
  }

  const std::size_t axis = *next;
  const std::int64_t rows = input.shape[axis];
  const auto& [before, after] = spec.axes[axis];
  const Mode mode = (is_padded(before) ? before : after).mode;
  const auto differs = [&](const Side& side) {
    return is_padded(side) && (side.mode != mode || side.stat_length < rows);
  };
  if (any_side(spec.axes[axis], differs) || rows * output.strides[axis] < least_block_bytes) {
    return std::nullopt;
  }
  bool is_side_by_side = false;
  for (const BorderPass& pass : plan_passes(input.shape, spec, output)) {
    if (pass.axis == axis) is_side_by_side = pass.across.back().stride == size;
  }
  Spec inner = spec;
  inner.axes[axis] = {};
  const bool is_plain_copy = !any_side(inner, is_padded) && is_dense(block, order);
  return Bands{input,
               output,
               std::move(inner),
               order,
               axis,
               {before.width, after.width},
               mode,
               blocks,
               rows,
               output.strides[axis] / size,
               is_side_by_side,
               is_plain_copy};
}

}  // namespace ndpad
