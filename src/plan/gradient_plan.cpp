#include "plan/gradient_plan.hpp"

#include <algorithm>
#include <utility>

#include "plan/fold_builder.hpp"
#include "plan/interior.hpp"
#include "plan/steps.hpp"
#include "rules/corners.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

bool needs_share_pass(const Side& side) {
  return side.width > 0 && is_statistic(side.mode) && side.stat_length > 0;
}

// Linear axes commute with each other, and those that only copy commute with all. So most axes are
// folded at once. This lists the rest, which each take a turn of their own, last to first.
std::vector<std::size_t> axes_in_turn(const Spec& spec) {
  std::vector<std::size_t> axes;
  bool later_selects = false;
  for (std::size_t i = spec.axes.size(); i-- > 0;) {
    const AxisSpec& axis = spec.axes[i];
    if (any_side(axis, needs_share_pass) || (later_selects && any_side(axis, computes_border))) {
      axes.push_back(i);
    }
    later_selects = later_selects || any_side(axis, selects_by_value);
  }
  return axes;
}

// Decides the order of the axes, and gives those with statistics their turns.
class Planner {
 public:
  Planner(const Layout& grad, const Layout* primal, const Spec& spec, const Layout& output,
          Device device)
      : primal_(primal),
        spec_(spec),
        output_(output),
        steps_(grad, output, device),
        folds_(steps_, spec_, output, device) {}

  GradientPlan plan(Operand grad) {
    const bool all_commute = !any_side(spec_, selects_by_value);
    for (std::size_t i = 0; !all_commute && any_side(spec_, crops) && i < spec_.axes.size(); ++i) {
      for (const bool is_before : {true, false}) grad = merge_equal_lines(grad, i, is_before);
    }
    std::vector<std::size_t> in_turn = axes_in_turn(spec_);
    // Axes that shrink go first where they may, so that no array on the way is larger than both
    // ends.
    const auto growth = [&](std::size_t axis) {
      return static_cast<double>(output_.shape[axis]) /
             static_cast<double>(grad.layout.shape[axis]);
    };
    if (all_commute) std::ranges::stable_sort(in_turn, {}, growth);

    Spec waiting = spec_;
    std::vector<Axis> first;
    std::vector<Axis> last;
    for (std::size_t i = 0; i < spec_.axes.size(); ++i) {
      const AxisSpec& sides = spec_.axes[i];
      if (std::ranges::count(in_turn, i) != 0) continue;
      // A pole is crossed first, so its adjoint comes last.
      const bool waits = !in_turn.empty() &&
                         (i == pole_axis(spec_) ||
                          (growth(i) > 1 && (all_commute || !any_side(sides, computes_border))));
      if (!waits) waiting.axes[i] = {};
      if (sides.before.width == 0 && sides.after.width == 0) continue;
      (waits ? last : first).push_back({i, adjoint_of(output_.shape[i], sides)});
    }
    if (!first.empty())
      grad = folds_.adjoint_with_poles(grad, first,
                                       in_turn.empty() ? Target::result : Target::temporary);
    for (const std::size_t axis : in_turn) {
      waiting.axes[axis] = {};
      grad = take_turn(grad, axis, waiting, axis == in_turn.back() && last.empty());
    }
    if (!last.empty()) grad = folds_.adjoint_with_poles(grad, last, Target::result);
    return steps_.finish(grad);
  }

 private:
  using Axis = FoldBuilder::Axis;
  using Target = FoldBuilder::Target;

  // The lines in a statistic's border are equal, so they select the same cells. A wide one is
  // summed into one line before a later axis gets back its cropped cells.
  Operand merge_equal_lines(const Operand& grad, std::size_t axis, bool is_before) {
    auto& [before, after] = spec_.axes[axis];
    Side& side = is_before ? before : after;
    const std::int64_t size = output_.shape[axis];
    const std::int64_t padded = grad.layout.shape[axis];
    const std::int64_t count = std::min(side.width, padded);
    if (!is_statistic(side.mode) || count <= size) return grad;
    const std::int64_t rest = padded - count;
    AxisAdjoint merge{padded, rest + 1, {}};
    if (rest > 0) {
      merge.stretches.push_back({is_before ? count : 0, rest, is_before ? 1 : 0, Mode::constant});
    }
    merge.stretches.push_back({is_before ? 0 : rest, count, is_before ? 0 : rest, Mode::edge});
    side.width = 1;
    (is_before ? after : before).width = rest - size;
    return folds_.adjoint(grad, {{axis, merge}}, Target::temporary);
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
    AxisAdjoint borders{grad.layout.shape[axis], 0, {}};
    std::vector<SharePass::Basis> bases;
    for (const bool is_before : {true, false}) {
      const Side& side = is_before ? sides.before : sides.after;
      if (!needs_share_pass(side) || border_sum(size, sides, is_before, 0).length == 0) continue;
      const std::int64_t cells = std::min(side.stat_length, size);
      const bool same =
          !bases.empty() && bases[0].mode == side.mode && cells == size && bases[0].cells == size;
      if (!same) bases.push_back({side.mode, is_before ? 0 : size - cells, cells, borders.size++});
      borders.stretches.push_back(border_sum(size, sides, is_before, borders.size - 1));
    }
    const std::vector<Axis> linear{{axis, adjoint_of(size, sides)}};
    if (bases.empty())
      return folds_.adjoint(grad, linear, is_last ? Target::result : Target::temporary);

    std::optional<Operand> values;
    if (any_side(sides, selects_by_value)) values = values_before(waiting);
    const Operand sums = folds_.adjoint(grad, {{axis, borders}}, Target::temporary);
    for (SharePass::Basis& basis : bases) basis.sums_offset *= sums.layout.strides[axis];
    Operand result =
        folds_.adjoint(grad, linear, is_last ? Target::unrounded_result : Target::temporary);
    steps_.share(sums, values ? &*values : nullptr, axis, std::move(bases), result);
    return result;
  }

  const Layout* primal_;
  Spec spec_;
  const Layout& output_;
  Steps steps_;
  FoldBuilder folds_;
};

// Where no border was read from the input, the adjoint takes the input's cells from among what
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
