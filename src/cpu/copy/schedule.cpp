#include "cpu/copy/schedule.hpp"

#include <algorithm>
#include <cstdlib>

namespace ndpad::cpu {
namespace {

// A body that would take this many steps is copied faster by a plain loop.
constexpr std::int64_t shortest_body_steps = 3;
constexpr std::int64_t group_bytes = 256;
constexpr std::int64_t band_bytes = 256;
// Fewer elements than this are gathered faster by shuffles than by a call that transposes them.
constexpr std::int64_t smallest_grid = 128;

std::int64_t shuffle_budget(const CopyPlan& plan, Effort effort) {
  if (effort == Effort::many_runs) return most_shuffled_bytes;
  return std::clamp<std::int64_t>(plan.block_bytes(0) / 512, 128, most_shuffled_bytes);
}

// Moves the input's fastest axis next to the last, if reading along the last would jump about.
bool pair_up_fastest_axes(CopyPlan& plan) {
  const auto jump = [](const CopyAxis& axis) {
    return axis.size > 1 && axis.in_stride != 0 ? std::abs(axis.in_stride) : INT64_MAX;
  };
  const auto last = plan.axes.end() - 1;
  const auto fastest = std::min_element(plan.axes.begin(), plan.axes.end(),
                                        [&](auto& a, auto& b) { return jump(a) < jump(b); });
  if (jump(*last) == INT64_MAX || jump(*last) == jump(*fastest) || plan.element_size >= 64 ||
      fastest->size * last->size < smallest_grid) {
    return false;
  }
  std::rotate(fastest, fastest + 1, last);
  return true;
}

std::vector<Level> measure_levels(const CopyPlan& plan) {
  std::vector<Level> levels(plan.axes.size() + 1);
  levels.back() = {1, plan.element_size, true, no_fill};
  for (std::size_t i = plan.axes.size(); i-- > 0;) {
    const CopyAxis& axis = plan.axes[i];
    const Level& inner = levels[i + 1];
    levels[i] = {inner.elements * axis.out_size, inner.bytes * axis.out_size,
                 inner.dense && (axis.out_size == 1 || axis.out_stride == inner.bytes),
                 std::max({inner.top_fill, axis.before.fill, axis.after.fill})};
  }
  return levels;
}

std::int64_t body_size(const CopyAxis& axis) { return axis.body_end() - axis.body_begin(); }

bool has_long_body_and_thin_borders(const Schedule& schedule, std::int64_t budget) {
  const CopyAxis& last = schedule.plan.axes.back();
  const std::int64_t size = schedule.plan.element_size;
  return last.in_stride == size && (last.out_size - body_size(last)) * size <= budget &&
         body_size(last) * size >= shortest_body_steps * schedule.kernels.shuffle.width;
}

// A group takes a call for each run, which only long runs of tiny blocks repay.
bool is_worth_grouping(const Schedule& schedule, std::size_t level) {
  if (level == 0 || !schedule.levels[level - 1].dense) return false;
  const std::int64_t bytes = schedule.levels[level].bytes;
  if (level == schedule.plan.axes.size()) return bytes <= schedule.kernels.shuffle.width;
  return bytes <= 2 * schedule.kernels.shuffle.width &&
         body_size(schedule.plan.axes[level - 1]) * bytes >= 8 * group_bytes;
}

// Compiles the directions in which the axis above the blocks has runs worth replaying.
void compile_groups(const Schedule& schedule, Replay& replay) {
  const CopyPlan& plan = schedule.plan;
  const std::int64_t stride = plan.axes[replay.level - 1].in_stride;
  const bool are_elements = replay.level == plan.axes.size();
  // With one element in reach of a load, shuffling gains nothing.
  if (are_elements && std::abs(stride) > schedule.kernels.shuffle.window) return;
  for (const Run& run : schedule.runs[replay.level - 1]) {
    const std::int64_t step = run.step * stride;
    std::optional<Program>& program = run.step > 0 ? replay.forward : replay.backward;
    if (step == 0 || program) continue;
    if (are_elements && (step == plan.element_size || run.count < shortest_replayed_run)) continue;
    program = compile_blocks(plan, schedule.kernels.shuffle, replay.level, replay.group, step);
  }
}

Replay choose_replay(const Schedule& schedule, std::int64_t budget) {
  const CopyPlan& plan = schedule.plan;
  const std::vector<Level>& levels = schedule.levels;
  Replay replay;
  std::size_t& level = replay.level = plan.axes.size();
  if (!levels[level - 1].dense) return replay;

  if (level > 1 && has_long_body_and_thin_borders(schedule, budget)) {
    --level;
    replay.forward = compile_row(plan, schedule.kernels.shuffle);
  } else {
    while (level > 0 && levels[level - 1].dense && levels[level - 1].bytes <= budget) --level;
    if (is_worth_grouping(schedule, level)) {
      replay.group = std::min(group_bytes, budget) / levels[level].bytes;
      compile_groups(schedule, replay);
      return replay;
    }
    if (level == plan.axes.size()) return replay;
    replay.forward = compile_blocks(plan, schedule.kernels.shuffle, level, 1, 0);
  }
  if (level > 0 && levels[level - 1].dense && !schedule.transposes) {
    const auto wins = [&](Border border) {
      return border.fill == no_fill || border.fill >= levels[level].top_fill;
    };
    replay.takes_sheets = wins(plan.axes[level - 1].before) && wins(plan.axes[level - 1].after);
  }
  return replay;
}

}  // namespace

Schedule::Schedule(CopyPlan copy_plan, Isa isa, Effort effort)
    : kernels(copy_kernels(isa)), plan(std::move(copy_plan)) {
  if (plan.axes.empty()) return;
  transposes = pair_up_fastest_axes(plan);
  if (transposes) {
    // A short last axis takes many rows to make a band worth a call.
    band = std::max(band_bytes / plan.element_size, 16384 / plan.block_bytes(plan.axes.size() - 1));
  }
  levels = measure_levels(plan);
  runs.reserve(plan.axes.size());
  for (const CopyAxis& axis : plan.axes) runs.emplace_back(axis, 0, axis.out_size);
  for (const Fill& fill : plan.fills) {
    fills.push_back(fill ? make_pattern(fill->bytes(), fill->dtype().size) : Pattern{});
  }
  replay = choose_replay(*this, shuffle_budget(plan, effort));
}

}  // namespace ndpad::cpu
