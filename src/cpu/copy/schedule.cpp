#include "cpu/copy/schedule.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>

namespace ndpad::cpu {
namespace {

// A body that would take this many steps, or has this many bytes, is copied faster by a plain loop.
constexpr std::int64_t shortest_body_steps = 4;
constexpr std::int64_t shortest_body_bytes = 128;
constexpr std::int64_t shortest_plain_border_steps = 6;

// The most bytes of output that a program may have.
struct Budget {
  std::int64_t block;
  std::int64_t group;
};

Budget shuffle_budget(const CopyPlan& plan, Effort effort) {
  const std::int64_t bytes = plan.block_bytes(0);
  // Kept plans are capped by the size of their arrays, so their tables must be a small part of it.
  if (effort == Effort::many_runs) {
    return {std::clamp(bytes / 16, usual_shuffled_bytes, most_shuffled_bytes),
            usual_shuffled_bytes};
  }
  const std::int64_t block = std::clamp<std::int64_t>(bytes / 512, 128, usual_shuffled_bytes);
  return {std::clamp(bytes / 1024, block, most_shuffled_bytes),
          std::min(block, usual_shuffled_bytes / 4)};
}

enum class RowStyle : std::uint8_t {
  shuffled,   // Steps for all of it.
  with_body,  // Steps for the borders, and a plain copy between them.
  by_runs,    // Each run by itself.
};

RowStyle choose_row_style(const Schedule& schedule, std::int64_t budget) {
  const CopyAxis& row = schedule.plan.axes.back();
  const std::int64_t size = schedule.plan.element_size;
  const std::int64_t width = schedule.kernels.shuffle.width;
  const bool contiguous = row.in_stride == size && row.gap == 0;
  // A plain loop takes a third of the time of steps, after a start that costs several of them.
  const auto is_long_and_plain = [&](Border border, std::int64_t cells) {
    const bool repeats_one = border.fill != no_fill || border.mode == Mode::edge;
    const bool copies = border.mode == Mode::wrap && contiguous && row.size >= cells;
    return cells * size >= shortest_plain_border_steps * width && (repeats_one || copies);
  };
  if (is_long_and_plain(row.before, row.body_begin()) ||
      is_long_and_plain(row.after, row.out_size - row.body_end())) {
    return RowStyle::by_runs;
  }
  const std::int64_t body = row.body_end() - row.body_begin();
  if (!contiguous) return RowStyle::shuffled;
  const bool has_steps = schedule.plan.axes.size() > 1 && (row.out_size - body) * size <= budget;
  if (body * size >= std::min(shortest_body_steps * width, shortest_body_bytes)) {
    return has_steps ? RowStyle::with_body : RowStyle::by_runs;
  }
  // A row that is too long for one program would otherwise take a call for each of its runs.
  const bool is_too_long = row.out_size * size > budget;
  return has_steps && is_too_long && body * size >= width ? RowStyle::with_body
                                                          : RowStyle::shuffled;
}

void use_everywhere(Replay& replay, Program program) {
  const Program& stored = replay.compiled.emplace_back(std::move(program));
  replay.programs = {stored.bytes(), stored.has_fill, {&stored, &stored, &stored}};
}

// A group fixes the distance between its blocks, so each step that the runs above take needs a
// program of its own. None is longer than the longest such run.
void compile_groups(const Schedule& schedule, Replay& replay, std::int64_t budget) {
  const CopyPlan& plan = schedule.plan;
  const std::int64_t stride = plan.axes[replay.level - 1].in_stride;
  const std::int64_t bytes = schedule.levels[replay.level].bytes;
  Programs& programs = replay.programs = {bytes};
  for (const int step : {-1, 0, 1}) {
    // A spread copies its blocks one by one, where it has no program of its own.
    std::int64_t longest = step == 1 && plan.axes[replay.level - 1].gap > 0 ? 1 : 0;
    for (const Run& run : schedule.runs[replay.level - 1]) {
      if (run.kind == Run::Kind::copy && run.step == step) longest = std::max(longest, run.count);
    }
    const bool is_copy_or_fill =
        step * stride == bytes || (step * stride == 0 && longest * bytes > 128);
    if (longest == 0 || (is_copy_or_fill && replay.level == plan.axes.size())) continue;
    const std::int64_t group = std::min(longest, budget / bytes);
    programs.by_step[step + 1] = &replay.compiled.emplace_back(
        compile_blocks(plan, schedule.kernels.shuffle, replay.level, group, step * stride));
    programs.has_fill = replay.compiled.back().has_fill;
  }
}

void compile_gaps(const Schedule& schedule, Replay& replay, std::int64_t budget) {
  Programs& programs = replay.programs;
  const CopyAxis& axis = schedule.plan.axes[replay.level - 1];
  programs.gap = axis.gap;
  const std::int64_t blocks = budget / programs.block_bytes;
  const std::int64_t count = std::min(blocks, axis.out_size) / (axis.gap + 1);
  if (count == 0) return;
  programs.spread = &replay.compiled.emplace_back(
      compile_spread(schedule.plan, schedule.kernels.shuffle, replay.level - 1, count));
}

std::optional<Replay> choose_replay(const Schedule& schedule, Budget budget) {
  const CopyPlan& plan = schedule.plan;
  const std::vector<Level>& levels = schedule.levels;
  const Shuffle shuffle = schedule.kernels.shuffle;
  Replay replay;
  std::size_t& level = replay.level = plan.axes.size();
  const auto is_parent_dense = [&] { return level > 0 && levels[level - 1].dense; };
  const auto fits_mask = [](const Pattern& fill) { return fill.item == nullptr || fill.fits_word; };
  const auto can_span_parent = [&] {
    return is_parent_dense() && !plan.axes[level - 1].picks_fill;
  };
  if (!can_span_parent()) return std::nullopt;
  if (schedule.channels > 1) {
    if (!std::ranges::all_of(schedule.fills, fits_mask)) return std::nullopt;
    replay.masked_fill = plan.fills.front() ? 0 : 1;
  }
  const std::size_t cut_levels = schedule.tiling ? schedule.tiling->cut_levels : 0;

  replay.compiled.reserve(4);  // One for each step, and one that spreads.
  const RowStyle style =
      level == cut_levels ? RowStyle::by_runs : choose_row_style(schedule, budget.block);
  if (style == RowStyle::with_body) {
    --level;
    use_everywhere(replay, compile_row(plan, shuffle));
  } else if (plan.element_size >= 3L * shuffle.width &&
             plan.axes.back().in_stride != plan.element_size) {
    use_everywhere(replay, compile_element(plan, shuffle));
  } else {
    while (style == RowStyle::shuffled && level > cut_levels && can_span_parent() &&
           levels[level - 1].bytes <= budget.block) {
      --level;
    }
    const std::int64_t bytes = levels[level].bytes;
    const bool are_elements = level == plan.axes.size();
    // Scattered elements gain nothing from shuffles, and large ones nothing from replaying.
    const std::int64_t gap = std::abs(plan.axes.back().in_stride) - bytes;
    if (are_elements && (bytes > budget.group || gap >= shuffle.pane)) {
      return std::nullopt;
    }
    if (are_elements || (can_span_parent() && 2 * bytes <= budget.group)) {
      compile_groups(schedule, replay, budget.group);
    } else {
      use_everywhere(replay, compile_blocks(plan, shuffle, level, 1, 0));
    }
  }
  if (is_parent_dense() && plan.axes[level - 1].gap > 0)
    compile_gaps(schedule, replay, budget.group);
  if (is_parent_dense()) {
    const auto wins = [&](Border border) {
      return border.fill == no_fill || border.fill >= levels[level].top_fill;
    };
    replay.takes_sheets = wins(plan.axes[level - 1].before) && wins(plan.axes[level - 1].after);
  }
  return replay;
}

}  // namespace

void measure_levels(std::span<const CopyAxis> axes, std::int64_t element_size, Level* levels) {
  levels[axes.size()] = {1, element_size, true, no_fill};
  for (std::size_t i = axes.size(); i-- > 0;) {
    const CopyAxis& axis = axes[i];
    const Level& inner = levels[i + 1];
    levels[i] = {
        inner.elements * axis.out_size, inner.bytes * axis.out_size,
        inner.dense && (axis.out_size == 1 || axis.out_stride == inner.bytes),
        axis.picks_fill ? INT_MAX : std::max({inner.top_fill, axis.before.fill, axis.after.fill})};
  }
}

Schedule::Schedule(CopyPlan copy_plan, Isa isa, Effort effort)
    : kernels(copy_kernels(isa)),
      tiling(plan_tiling(copy_plan)),
      plan(tiling && tiling->is_staged ? plan_from_stage(*tiling) : std::move(copy_plan)) {
  if (plan.axes.empty()) return;
  levels.resize(plan.axes.size() + 1);
  measure_levels(plan.axes, plan.element_size, levels.data());
  runs.reserve(plan.axes.size());
  for (const CopyAxis& axis : plan.axes) runs.emplace_back(axis, 0, axis.out_size);
  for (const CopyAxis& axis : plan.axes) {
    if (axis.picks_fill) channels = axis.size;
  }
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    for (const Fill& fill : plan.fills) {
      const std::int64_t size = fill ? fill->dtype().size / channels : 0;
      fills.push_back(fill ? make_pattern(fill->bytes() + channel * size, size) : Pattern{});
    }
  }
  if (tiling && !tiling->is_staged) return;
  replay = choose_replay(*this, shuffle_budget(plan, effort));
}

}  // namespace ndpad::cpu
