#include "plan/steps.hpp"

#include <algorithm>
#include <utility>

#include "plan/negation.hpp"
#include "rules/gradient.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

constexpr std::int64_t scratch_alignment = 256;

Spec no_widths(const Layout& layout) {
  return {std::vector<Widths>(layout.shape.size()), Mode::constant};
}

FoldAxis identity_axis(std::int64_t size, std::int64_t stride) {
  return {size, size, stride, {{.count = size}}};
}

void append_or_merge(std::vector<FoldAxis>& axes, const FoldAxis& inner) {
  if (inner.is_identity() && inner.size == 1) return;
  if (!axes.empty() && axes.back().is_identity() && inner.is_identity() &&
      axes.back().source_stride == inner.source_stride * inner.size) {
    axes.back() = identity_axis(axes.back().size * inner.size, inner.source_stride);
  } else {
    axes.push_back(inner);
  }
}

void append_or_merge(std::vector<SharePass::Axis>& axes, SharePass::Axis inner) {
  if (inner.size == 1) return;
  if (!axes.empty() && axes.back().sums_stride == inner.sums_stride * inner.size &&
      axes.back().values_stride == inner.values_stride * inner.size &&
      axes.back().target_stride == inner.target_stride * inner.size) {
    inner.size *= axes.back().size;
    axes.pop_back();
  }
  axes.push_back(inner);
}

// Whether the axis is only a slice of the source, as after a constant pad.
bool is_slice(const AxisTerms& axis) {
  if (axis.terms.size() != 1) return false;
  const Term& term = axis.terms.front();
  return term.count == axis.size && term.step == 1 && term.repeats == 1 && term.weight.is_one();
}

}  // namespace

// An axis of one cell has no place in the output's order, so the gradient's order is tried first.
Steps::Steps(const Layout& grad, const Layout& output, Device device)
    : output_{{Place::Buffer::output}, output},
      order_(axes_in_memory_order(grad)),
      device_(device) {
  if (!is_dense(output, order_)) order_ = axes_in_memory_order(output);
}

Layout Steps::dense(DType dtype, const Dims& shape) const {
  return dense_layout(dtype, shape, order_);
}

Operand Steps::temporary(DType dtype, const Dims& shape) {
  const std::int64_t bytes = dense_bytes(shape, dtype.size);
  Extent wanted{0, bytes};
  for (bool moved = true; std::exchange(moved, false);) {
    for (const auto& reservation : reservations_) {
      const auto held = reservation.lock();
      if (!held || held->end <= wanted.begin || wanted.end <= held->begin) continue;
      wanted.begin = (held->end + scratch_alignment - 1) / scratch_alignment * scratch_alignment;
      wanted.end = wanted.begin + bytes;
      moved = true;
    }
  }
  plan_.scratch_bytes = std::max(plan_.scratch_bytes, wanted.end);
  const auto reservation = std::make_shared<const Extent>(wanted);
  reservations_.push_back(reservation);
  return {{Place::Buffer::scratch, wanted.begin}, dense(dtype, shape), reservation};
}

Operand Steps::output_or_temporary(DType dtype) {
  const Layout& given = output_.layout;
  if (dtype != given.dtype || !is_dense(given, order_)) return temporary(dtype, given.shape);
  return {output_.place, dense(dtype, given.shape)};
}

Operand Steps::copy(const Operand& source) {
  Operand target = temporary(source.layout.dtype, source.layout.shape);
  pad(source, no_widths(source.layout), target);
  return target;
}

void Steps::pad(const Operand& source, const Spec& spec, const Operand& target) {
  plan_.steps.push_back(
      {plan_pad(source.layout, spec, target.layout, device_), source.place, target.place});
}

void Steps::negate(const Negation& chosen, const Operand& array) {
  PadPlan in_place;
  in_place.dtype = array.layout.dtype;
  in_place.passes = negate_channels(chosen, array.layout);
  plan_.steps.push_back({std::move(in_place), array.place, array.place});
}

// Copies the source if its rows are strided. A broadcast axis stays broadcast, so of the gradient
// of a sum, which is one number, only one row is written out.
Operand Steps::with_contiguous_rows(const Operand& source) {
  const Layout& layout = source.layout;
  const std::int64_t* end = order_.end();
  while (end != order_.begin() && layout.shape[end[-1]] == 1) --end;
  if (end == order_.begin() || layout.strides[end[-1]] == layout.dtype.size) return source;
  Operand distinct = source;
  for (const std::int64_t* axis = order_.begin(); axis != end - 1; ++axis) {
    if (layout.strides[*axis] == 0) distinct.layout.shape[*axis] = 1;
  }
  Operand copy = temporary(layout.dtype, distinct.layout.shape);
  pad(distinct, no_widths(layout), copy);
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (copy.layout.shape[axis] == 1) copy.layout.strides[axis] = 0;
  }
  copy.layout.shape = layout.shape;
  return copy;
}

void Steps::fold(Operand source, const std::vector<AxisTerms>& axes, const Operand& target) {
  std::vector<const AxisTerms*> folded(order_.size());
  for (const AxisTerms& axis : axes) {
    if (is_slice(axis)) {
      source.place.offset += axis.terms.front().source * source.layout.strides[axis.axis];
      source.layout.shape[axis.axis] = axis.size;
    } else {
      folded[axis.axis] = &axis;
    }
  }
  source = with_contiguous_rows(source);

  const Layout& layout = source.layout;
  Fold fold{summed_part(layout.dtype), summed_part(target.layout.dtype), {}};
  for (const std::int64_t axis : order_) {
    const std::int64_t size = layout.shape[axis];
    const std::int64_t stride = size == 1 ? layout.dtype.size : layout.strides[axis];
    append_or_merge(fold.axes, folded[axis] == nullptr ? identity_axis(size, stride)
                                                       : FoldAxis{folded[axis]->size, size, stride,
                                                                  folded[axis]->terms});
  }
  append_or_merge(fold.axes, identity_axis(layout.dtype.size / fold.source.size, fold.source.size));
  if (fold.axes.empty()) fold.axes.push_back(identity_axis(1, fold.source.size));
  plan_.steps.push_back({std::move(fold), source.place, target.place});
}

void Steps::share(const Operand& sums, const Operand* values, std::size_t axis,
                  std::vector<SharePass::Basis> bases, const Operand& target) {
  const auto axis_at = [&](std::size_t i) -> SharePass::Axis {
    return {target.layout.shape[i], sums.layout.strides[i],
            values == nullptr ? 0 : values->layout.strides[i], target.layout.strides[i]};
  };
  const DType part = summed_part(target.layout.dtype);
  SharePass pass{
      values == nullptr ? part : values->layout.dtype, axis_at(axis), {}, std::move(bases)};
  for (const std::int64_t other : order_) {
    if (static_cast<std::size_t>(other) != axis) append_or_merge(pass.across, axis_at(other));
  }
  append_or_merge(pass.across, {target.layout.dtype.size / part.size, part.size, 0, part.size});
  if (pass.across.empty()) pass.across.push_back({1, 0, 0, 0});
  plan_.steps.push_back(
      {std::move(pass), sums.place, target.place, values == nullptr ? sums.place : values->place});
}

GradientPlan Steps::finish(Operand result) {
  if (result.layout.dtype != output_.layout.dtype) {
    const Operand rounded = output_or_temporary(output_.layout.dtype);
    fold(result, {}, rounded);
    result = rounded;
  }
  if (result.place.buffer != Place::Buffer::output) pad(result, no_widths(result.layout), output_);
  return std::move(plan_);
}

}  // namespace ndpad
