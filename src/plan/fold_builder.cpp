#include "plan/fold_builder.hpp"

#include <algorithm>
#include <utility>

#include "rules/corners.hpp"
#include "rules/gradient.hpp"
#include "rules/index_map.hpp"
#include "rules/modes.hpp"

namespace ndpad {
namespace {

// On a GPU one thread sums all the repeats of a cell, and waits for memory each time.
constexpr std::int64_t most_repeats_on_gpu = 128;

double growth(const FoldBuilder::Axis& axis) {
  return static_cast<double>(axis.adjoint.size) / static_cast<double>(axis.adjoint.source_size);
}

}  // namespace

FoldBuilder::FoldBuilder(Steps& steps, const Spec& spec, const Layout& output, Device device)
    : steps_(steps),
      spec_(spec),
      output_(output),
      most_repeats_(device == Device::cpu ? Fold::most_repeats : most_repeats_on_gpu) {}

Operand FoldBuilder::fold(const Operand& source, const std::vector<AxisTerms>& axes, Target kind) {
  Dims shape = source.layout.shape;
  for (const AxisTerms& axis : axes) shape[axis.axis] = axis.size;
  const DType dtype = kind == Target::result ? output_.dtype : sum_dtype(output_.dtype);
  Operand target = kind == Target::temporary ? steps_.temporary(dtype, shape)
                                             : steps_.output_or_temporary(dtype);
  steps_.fold(source, axes, target);
  return target;
}

Operand FoldBuilder::narrow(const Operand& grad, Axis& axis) {
  Narrowing narrowing = narrow_borders(axis.adjoint);
  axis.adjoint = std::move(narrowing.rest);
  return fold(grad, {{axis.index, axis.adjoint.source_size, std::move(narrowing.terms)}},
              Target::temporary);
}

// Narrowing takes a fold of its own, so it is used only where needed or where it shrinks a lot.
Operand FoldBuilder::narrow_wide_borders(Operand grad, Axis& axis) {
  const AxisAdjoint& wide = axis.adjoint;
  while (wide.repeats() > most_repeats_ ||
         (wide.repeats() > 4 && narrow_borders(wide).rest.source_size <= wide.source_size / 4)) {
    grad = narrow(grad, axis);
  }
  return grad;
}

Operand FoldBuilder::adjoint(Operand grad, std::vector<Axis> axes, Target kind) {
  std::ranges::stable_sort(axes, {}, growth);
  for (Axis& axis : axes) grad = narrow_wide_borders(grad, axis);
  std::ranges::stable_sort(axes, {}, growth);

  std::vector<AxisTerms> together;
  std::int64_t repeats = 1;
  for (const auto& [index, axis] : axes) {
    if (together.size() == Fold::most_folded_axes ||
        repeats * axis.repeats() > Fold::most_repeats) {
      grad = fold(grad, std::exchange(together, {}), Target::temporary);
      repeats = 1;
    }
    together.push_back({index, axis.size, axis.terms()});
    repeats *= axis.repeats();
  }
  return fold(grad, together, kind);
}

// A pole is crossed before the longitudes are padded, so its adjoint comes after theirs.
Operand FoldBuilder::adjoint_with_poles(Operand grad, std::vector<Axis> axes, Target kind) {
  const auto found =
      std::ranges::find_if(axes, [&](const Axis& axis) { return axis.index == pole_axis(spec_); });
  if (found == axes.end()) return adjoint(grad, axes, kind);
  Axis lat = *found;
  axes.erase(found);
  if (!axes.empty()) grad = adjoint(grad, axes, Target::temporary);
  // Each mirror image takes steps of its own below, so first sum them into a few.
  while (lat.adjoint.repeats() > most_narrowed_repeats) grad = narrow(grad, lat);
  if (grad.place.buffer != Place::Buffer::scratch) grad = steps_.copy(grad);
  for (const Stretch& border : lat.adjoint.stretches) {
    if (is_pole(border.mode)) undo_crossing(grad, lat, border);
  }
  return adjoint(grad, {lat}, kind);
}

// Brings each mirror image of a border back from across the globe, in place.
void FoldBuilder::undo_crossing(const Operand& grad, const Axis& lat, const Stretch& border) {
  const std::size_t lon = *spec_.lon_axis;
  Spec roll(std::vector<Widths>(spec_.axes.size()), Mode::wrap);
  roll.axes[lon].before.width = output_.shape[lon] / 2;
  roll.axes[lon].after.width = -output_.shape[lon] / 2;
  for (std::int64_t done = 0, count = 0; done < border.length; done += count) {
    const Segment image = image_at(border.mode, lat.adjoint.size, border.position + done);
    count = std::min(image.length, border.length - done);
    if (image.step > 0) continue;
    Operand rows = grad;
    rows.place.offset += (border.source + done) * grad.layout.strides[lat.index];
    rows.layout.shape[lat.index] = count;
    steps_.pad(steps_.copy(rows), roll, rows);
    if (spec_.negate) steps_.negate(*spec_.negate, rows);
  }
}

}  // namespace ndpad
