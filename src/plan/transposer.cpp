#include "plan/transposer.hpp"

#include <algorithm>
#include <utility>

#include "rules/gradient.hpp"
#include "rules/index_map.hpp"
#include "rules/modes.hpp"

namespace ndpad {
namespace {

// There one thread sums them, and waits for memory each time.
constexpr std::int64_t most_repeats_on_gpu = 128;

double growth(const Transposer::Axis& axis) {
  return static_cast<double>(axis.transpose.size) / static_cast<double>(axis.transpose.source_size);
}

}  // namespace

Transposer::Transposer(Steps& steps, const Spec& spec, const Layout& output, Device device)
    : steps_(steps),
      spec_(spec),
      output_(output),
      most_repeats_(device == Device::cpu ? Fold::most_repeats : most_repeats_on_gpu) {}

Operand Transposer::fold(const Operand& source, const std::vector<AxisTerms>& axes, Target kind) {
  Dims shape = source.layout.shape;
  for (const AxisTerms& axis : axes) shape[axis.axis] = axis.size;
  const DType dtype = kind == Target::result ? output_.dtype : sum_dtype(output_.dtype);
  Operand target = kind == Target::temporary ? steps_.temporary(dtype, shape)
                                             : steps_.output_or_temporary(dtype);
  steps_.fold(source, axes, target);
  return target;
}

Operand Transposer::narrow(const Operand& grad, Axis& axis) {
  Narrowing narrowing = narrow_borders(axis.transpose);
  axis.transpose = std::move(narrowing.rest);
  return fold(grad, {{axis.index, axis.transpose.source_size, std::move(narrowing.terms)}},
              Target::temporary);
}

// Narrowing takes a pass of its own, so it must be needed or leave little.
Operand Transposer::narrow_wide_borders(Operand grad, Axis& axis) {
  const Transpose& wide = axis.transpose;
  while (wide.repeats() > most_repeats_ ||
         (wide.repeats() > 4 && narrow_borders(wide).rest.source_size <= wide.source_size / 4)) {
    grad = narrow(grad, axis);
  }
  return grad;
}

Operand Transposer::transpose(Operand grad, std::vector<Axis> axes, Target kind) {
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

// A pole is crossed before the longitudes are padded, so it is transposed after them.
Operand Transposer::transpose_with_poles(Operand grad, std::vector<Axis> axes, Target kind) {
  const auto found = std::ranges::find_if(
      axes, [&](const Axis& axis) { return any_side(spec_.axes[axis.index], crosses_pole); });
  if (found == axes.end()) return transpose(grad, axes, kind);
  Axis lat = *found;
  axes.erase(found);
  if (!axes.empty()) grad = transpose(grad, axes, Target::temporary);
  // Then there are only a few images.
  while (lat.transpose.repeats() > most_narrowed_repeats) grad = narrow(grad, lat);
  if (grad.place.buffer != Place::Buffer::scratch) grad = steps_.copy(grad);
  for (const Stretch& border : lat.transpose.stretches) {
    if (is_pole(border.mode)) turn_back(grad, lat, border);
  }
  return transpose(grad, {lat}, kind);
}

// Undoes the half turn of each mirror image in a border, in place.
void Transposer::turn_back(const Operand& grad, const Axis& lat, const Stretch& border) {
  const std::size_t lon = *spec_.lon_axis;
  Spec turn(std::vector<Widths>(spec_.axes.size()), Mode::wrap);
  turn.axes[lon].before.width = output_.shape[lon] / 2;
  turn.axes[lon].after.width = -output_.shape[lon] / 2;
  for (std::int64_t done = 0, count = 0; done < border.length; done += count) {
    const Segment image = image_at(border.mode, lat.transpose.size, border.position + done);
    count = std::min(image.length, border.length - done);
    if (image.step > 0) continue;
    Operand rows = grad;
    rows.place.offset += (border.source + done) * grad.layout.strides[lat.index];
    rows.layout.shape[lat.index] = count;
    steps_.pad(steps_.copy(rows), turn, rows);
  }
}

}  // namespace ndpad
