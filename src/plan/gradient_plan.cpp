#include "plan/gradient_plan.hpp"

#include <algorithm>
#include <utility>

#include "plan/interior.hpp"
#include "plan/steps.hpp"
#include "rules/gradient.hpp"
#include "rules/index_map.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

// There one thread sums them, and waits for memory each time.
constexpr std::int64_t most_repeats_on_gpu = 128;

double ratio(std::int64_t a, std::int64_t b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

bool shares(const Side& side) {
  return side.width > 0 && is_statistic(side.mode) && side.stat_length > 0;
}

// Linear axes commute with each other, and those that only copy commute with all. So most are
// transposed at once, and these are left for their turns, last to first.
std::vector<std::size_t> axes_in_turn(const Spec& spec) {
  std::vector<std::size_t> axes;
  bool later_selects = false;
  for (std::size_t i = spec.axes.size(); i-- > 0;) {
    const AxisSpec& axis = spec.axes[i];
    if (any_side(axis, shares) || (later_selects && any_side(axis, computes_border))) {
      axes.push_back(i);
    }
    later_selects = later_selects || any_side(axis, selects_by_value);
  }
  return axes;
}

class Planner {
 public:
  Planner(const Layout& grad, const Layout* primal, const Spec& spec, const Layout& output,
          Device device)
      : primal_(primal),
        spec_(spec),
        output_(output),
        most_repeats_(device == Device::cpu ? Fold::most_repeats : most_repeats_on_gpu),
        steps_(grad, output, device) {}

  GradientPlan plan(Operand grad) {
    std::vector<std::size_t> in_turn = axes_in_turn(spec_);
    const bool all_commute = !any_side(spec_, selects_by_value);
    // Axes that shrink go first where they may, so that no array on the way is larger than both
    // ends.
    const auto growth = [&](std::size_t axis) {
      return ratio(output_.shape[axis], grad.layout.shape[axis]);
    };
    if (all_commute) std::ranges::stable_sort(in_turn, {}, growth);

    Spec waiting = spec_;
    std::vector<Axis> first;
    std::vector<Axis> last;
    for (std::size_t i = 0; i < spec_.axes.size(); ++i) {
      const AxisSpec& sides = spec_.axes[i];
      if (std::ranges::count(in_turn, i) != 0) continue;
      const bool waits = !in_turn.empty() &&
                         (any_side(sides, crosses_pole) ||
                          (growth(i) > 1 && (all_commute || !any_side(sides, computes_border))));
      if (!waits) waiting.axes[i] = {};
      if (sides.before.width == 0 && sides.after.width == 0) continue;
      (waits ? last : first).push_back({i, transpose_axis(output_.shape[i], sides)});
    }
    if (!first.empty())
      grad = transpose_all(grad, first, in_turn.empty() ? Goal::result : Goal::temporary);
    for (const std::size_t axis : in_turn) {
      waiting.axes[axis] = {};
      grad = take_turn(grad, axis, waiting, axis == in_turn.back() && last.empty());
    }
    if (!last.empty()) grad = transpose_all(grad, last, Goal::result);
    return steps_.finish(grad);
  }

 private:
  struct Axis {
    std::size_t index;
    Transpose transpose;
  };

  // Only the result is rounded to 16 bits. Shares are still to be added to an unrounded one.
  enum class Goal : std::uint8_t { temporary, unrounded_result, result };

  Operand fold(const Operand& source, const std::vector<AxisTerms>& axes, Goal goal) {
    Dims shape = source.layout.shape;
    for (const AxisTerms& axis : axes) shape[axis.axis] = axis.size;
    const DType dtype = goal == Goal::result ? output_.dtype : sum_dtype(output_.dtype);
    Operand target = goal == Goal::temporary ? steps_.temporary(dtype, shape)
                                             : steps_.output_or_temporary(dtype);
    steps_.fold(source, axes, target);
    return target;
  }

  Operand narrow(const Operand& grad, Axis& axis) {
    Narrowing narrowing = narrow_borders(axis.transpose);
    axis.transpose = std::move(narrowing.rest);
    return fold(grad, {{axis.index, axis.transpose.source_size, std::move(narrowing.terms)}},
                Goal::temporary);
  }

  // Narrowing takes a pass of its own, so it must be needed or leave little.
  Operand narrow_wide_borders(Operand grad, Axis& axis) {
    const Transpose& wide = axis.transpose;
    while (wide.repeats() > most_repeats_ ||
           (wide.repeats() > 4 && narrow_borders(wide).rest.source_size <= wide.source_size / 4)) {
      grad = narrow(grad, axis);
    }
    return grad;
  }

  Operand transpose(Operand grad, std::vector<Axis> axes, Goal goal) {
    const auto growth = [](const Axis& axis) {
      return ratio(axis.transpose.size, axis.transpose.source_size);
    };
    std::ranges::stable_sort(axes, {}, growth);
    for (Axis& axis : axes) grad = narrow_wide_borders(grad, axis);
    std::ranges::stable_sort(axes, {}, growth);

    std::vector<AxisTerms> together;
    std::int64_t repeats = 1;
    for (const auto& [index, axis] : axes) {
      if (together.size() == Fold::most_folded_axes ||
          repeats * axis.repeats() > Fold::most_repeats) {
        grad = fold(grad, std::exchange(together, {}), Goal::temporary);
        repeats = 1;
      }
      together.push_back({index, axis.size, axis.terms()});
      repeats *= axis.repeats();
    }
    return fold(grad, together, goal);
  }

  // A pole is crossed before the longitudes are padded, so it is transposed after them.
  Operand transpose_all(Operand grad, std::vector<Axis> axes, Goal goal) {
    const auto found = std::ranges::find_if(
        axes, [&](const Axis& axis) { return any_side(spec_.axes[axis.index], crosses_pole); });
    if (found == axes.end()) return transpose(grad, axes, goal);
    Axis lat = *found;
    axes.erase(found);
    if (!axes.empty()) grad = transpose(grad, axes, Goal::temporary);
    // Then there are only a few images.
    while (lat.transpose.repeats() > most_narrowed_repeats) grad = narrow(grad, lat);
    if (grad.place.buffer != Place::Buffer::scratch) grad = steps_.copy(grad);
    for (const Stretch& border : lat.transpose.stretches) {
      if (is_pole(border.mode)) turn_back(grad, lat, border);
    }
    return transpose(grad, {lat}, goal);
  }

  // Undoes the half turn of each mirror image in a border, in place.
  void turn_back(const Operand& grad, const Axis& lat, const Stretch& border) {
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

  // What the axis's statistics were taken of: the input, padded on the axes that are still waiting.
  Operand values_before(const Spec& waiting) {
    Operand primal{{Place::Buffer::primal}, *primal_};
    if (!any_side(waiting, [](const Side& side) { return side.width != 0; })) return primal;
    Operand padded = steps_.temporary(primal_->dtype, output_shape(primal_->shape, waiting));
    steps_.pad(primal, waiting, padded);
    return padded;
  }

  Operand take_turn(const Operand& grad, std::size_t axis, const Spec& waiting, bool is_last) {
    const AxisSpec& sides = spec_.axes[axis];
    const std::int64_t size = output_.shape[axis];
    Transpose borders{grad.layout.shape[axis], 0, {}};
    std::vector<SharePass::Window> windows;
    for (const bool is_before : {true, false}) {
      const Side& side = is_before ? sides.before : sides.after;
      if (!shares(side) || border_sum(size, sides, is_before, 0).length == 0) continue;
      const std::int64_t cells = std::min(side.stat_length, size);
      const bool same = !windows.empty() && windows[0].mode == side.mode && cells == size &&
                        windows[0].cells == size;
      if (!same)
        windows.push_back({side.mode, is_before ? 0 : size - cells, cells, borders.size++});
      borders.stretches.push_back(border_sum(size, sides, is_before, borders.size - 1));
    }
    const std::vector<Axis> linear{{axis, transpose_axis(size, sides)}};
    if (windows.empty()) return transpose(grad, linear, is_last ? Goal::result : Goal::temporary);

    std::optional<Operand> values;
    if (any_side(sides, selects_by_value)) values = values_before(waiting);
    const Operand sums = transpose(grad, {{axis, borders}}, Goal::temporary);
    for (SharePass::Window& window : windows) window.sums_offset *= sums.layout.strides[axis];
    Operand result = transpose(grad, linear, is_last ? Goal::unrounded_result : Goal::temporary);
    steps_.share(sums, values ? &*values : nullptr, axis, std::move(windows), result);
    return result;
  }

  const Layout* primal_;
  const Spec& spec_;
  const Layout& output_;
  std::int64_t most_repeats_;  // On one axis.
  Steps steps_;
};

// Where no border was read from the input, the transpose takes the input's cells from among what
// was added, and adds zeros for those that were cropped.
GradientPlan plan_as_copy(Layout grad, const Spec& spec, const Layout& output, Device device) {
  std::vector<Widths> cropped;
  Place source{Place::Buffer::input};
  const bool is_empty = extent_of(grad).end == 0;
  for (std::size_t axis = 0; axis < spec.axes.size(); ++axis) {
    const std::int64_t gap = interior_of(spec, axis);
    const auto [cells, index] =
        lattice_of({output.shape[axis], grad.shape[axis], spec.axes[axis].before.width}, gap);
    if (cells.count > 0 && !is_empty) source.offset += index * grad.strides[axis];
    if (cells.count > 1) grad.strides[axis] *= gap + 1;
    grad.shape[axis] = cells.count;
    cropped.push_back({cells.source, output.shape[axis] - cells.source - cells.count});
  }
  GradientPlan plan;
  plan.steps.push_back({plan_pad(grad, Spec(cropped, Mode::constant), output, device),
                        source,
                        {Place::Buffer::output}});
  return plan;
}

}  // namespace

GradientPlan plan_gradient(const Layout& grad, const Layout* primal, const Spec& spec,
                           const Layout& output, Device device) {
  if (!any_side(spec, reads_input) || extent_of(grad).end == 0 || extent_of(output).end == 0) {
    return plan_as_copy(grad, spec, output, device);
  }
  return Planner(grad, primal, spec, output, device).plan({{Place::Buffer::input}, grad});
}

}  // namespace ndpad
