// Takes a window apart into boxes, each of which is a fill or a strided slice of the array.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "plan/windows.hpp"
#include "rules/index_map.hpp"
#include "rules/modes.hpp"

namespace ndpad {

// The window's cells from `first` on are the array's at source, source + move, and so on.
struct WindowRun {
  std::int64_t first;
  std::int64_t count;
  std::int64_t source;
  std::int64_t move;
  int fill = no_fill;    // If it has one, `source` and `move` are 0.
  bool crosses = false;  // It lies across the globe.
  bool is_body = false;  // It is all that the window has of the array itself.
};

// The longest run from the window's cell `first` on. `turned` rolls the axis by half.
[[gnu::always_inline]] inline WindowRun run_at(const WindowAxis& axis, std::int64_t start,
                                               std::int64_t first, bool turned = false) {
  const std::int64_t position = start + first * axis.step;
  Segment segment{position, 1, axis.size - position, 0};
  WindowRun run{first, axis.window_size - first, 0, 0};
  if (position < 0 || position >= axis.size) {
    const Border border = position < 0 ? axis.before : axis.after;
    if (border.fill != no_fill) {
      segment = {0, 0, std::numeric_limits<std::int64_t>::max(), 0};
      run.fill = border.fill;
    } else if (is_pole(border.mode)) {
      segment = image_at(border.mode, axis.size, position);
      run.crosses = segment.step < 0;
    } else {
      segment = segment_at(border.mode, axis.size, position);
    }
    if (position < 0) segment.length = std::min(segment.length, -position);
  }
  if (turned && run.fill == no_fill) {
    segment.source = (segment.source + axis.size / 2) % axis.size;
    if (segment.step != 0) {
      const std::int64_t room = segment.step > 0 ? axis.size - segment.source : segment.source + 1;
      segment.length = std::min(segment.length, room);
    }
  }
  run.count =
      std::min(run.count, axis.step == 1 ? segment.length : (segment.length - 1) / axis.step + 1);
  run.source = segment.source;
  run.move = run.count == 1 ? 0 : segment.step * axis.step;
  return run;
}

class WindowBoxes {
 public:
  // Without `visits_fills`, only the boxes that read the array are visited.
  WindowBoxes(const WindowPlan& plan, bool visits_fills)
      : plan_(plan), visits_fills_(visits_fills) {
    for (std::size_t level = 0; level < plan.axes.size(); ++level) {
      keep(level, 0, plan.axes[level].window_size);
    }
    int top = no_fill;
    for (std::size_t depth = plan.moving.size(); depth-- > 0;) {
      const WindowAxis& axis = plan.axes[plan.moving[depth]];
      top_fills_[depth] = top = std::max({top, axis.before.fill, axis.after.fill});
    }
  }

  // Leaves out all but up to `count` of a level's cells.
  void keep(std::size_t level, std::int64_t first, std::int64_t count) {
    const std::int64_t end = std::min(first + count, plan_.axes[level].window_size);
    kept_[level] = {first, end};
    runs_[level] = {first, end - first, first, 1};
  }

  // Calls visit(fill) on each box of a window. On each axis the body comes before the borders.
  template <class Visitor>
  void for_each(const std::int64_t* starts, const Visitor& visit) {
    descend(0, starts, no_fill, false, visit);
  }

  // Of the box that is being visited.
  const WindowRun& operator[](std::size_t level) const { return runs_[level]; }

 private:
  template <class Visitor>
  void descend(std::size_t depth, const std::int64_t* starts, int fill, bool crossed,
               const Visitor& visit) {
    if (depth == plan_.moving.size() || (fill != no_fill && fill >= top_fills_[depth])) {
      for (; depth < plan_.moving.size(); ++depth) {
        const auto [first, last] = kept_[plan_.moving[depth]];
        runs_[plan_.moving[depth]] = {first, last - first, 0, 0};
      }
      return visit(fill);
    }
    const std::size_t level = plan_.moving[depth];
    const WindowAxis& axis = plan_.axes[level];
    const std::int64_t start = axis.start ? starts[*axis.start] : 0;
    const bool turned = crossed && level == plan_.lon_level;
    const auto take = [&](const WindowRun& run) {
      if (run.fill == no_fill && fill == no_fill && depth + 1 == plan_.moving.size()) {
        visit(no_fill);
      } else if (run.fill == no_fill || visits_fills_) {
        descend(depth + 1, starts, std::max(fill, run.fill), crossed || run.crosses, visit);
      }
    };
    WindowRun& run = runs_[level];
    const auto [low, high] = kept_[level];
    std::int64_t begin = low;
    std::int64_t end = low;
    if (!turned) {
      begin = std::clamp(cells_before(axis, -start), low, high);
      end = std::clamp(cells_before(axis, axis.size - start), low, high);
    }
    if (begin < end) {
      run = {begin, end - begin, start + begin * axis.step, axis.step, no_fill, false, true};
      take(run);
    }
    for (std::int64_t first = begin == low ? end : low; first < high;) {
      run = run_at(axis, start, first, turned);
      run.count = std::min(run.count, high - first);
      first = first + run.count == begin ? end : first + run.count;
      take(run);
    }
  }

  // How many of a window's cells are less than this far from its start, if it had no end.
  static std::int64_t cells_before(const WindowAxis& axis, std::int64_t distance) {
    return axis.step != 1 && distance > 0 ? (distance - 1) / axis.step + 1 : distance;
  }

  const WindowPlan& plan_;
  bool visits_fills_;
  std::array<int, max_rank> top_fills_;  // For each depth, the highest fill from there on.
  std::array<std::array<std::int64_t, 2>, max_rank> kept_;  // Where each level begins and ends.
  union {  // Left unset, since few of them are ever used.
    std::array<WindowRun, max_rank> runs_;
  };
};

}  // namespace ndpad
