#include "cpu/copy/walker.hpp"

#include <algorithm>
#include <array>

#include "cpu/threads.hpp"

namespace ndpad::cpu {
namespace {

// A longer period has left the caches by the time it repeats, and is read from the input again.
constexpr std::int64_t longest_repeated_period = std::int64_t{128} << 10;

// Where a block is read and written. With a `fill`, it lies in a constant border of an outer axis.
struct Place {
  const std::byte* source;
  std::byte* target;
  const Pattern* fills;  // The fills of the block's channel.
  int fill = no_fill;
};

// Descends through the axes until it reaches blocks that a kernel can write in one call.
class Walker {
 public:
  Walker(const Schedule& schedule, const std::byte* readable, const std::byte* readable_end,
         Stores stores)
      : schedule_(schedule),
        kernels_(schedule.kernels),
        axes_(schedule.plan.axes.data()),
        levels_(schedule.levels.data()),
        rank_(schedule.plan.axes.size()),
        readable_(readable),
        readable_end_(readable_end),
        stores_(stores) {}

  // Writes the elements [first, last) of the output.
  void write(Place place, std::int64_t first, std::int64_t last) const {
    part(0, place, first, last);
    if (stores_ == Stores::streamed) kernels_.fence();
  }

 private:
  // Writes the elements [first, last) of one block.
  void part(std::size_t level, Place place, std::int64_t first, std::int64_t last) const {
    if (first == 0 && last == levels_[level].elements) {
      blocks(level, place, 0, 1);
      return;
    }
    const CopyAxis& axis = axes_[level];
    const std::int64_t inner = levels_[level + 1].elements;
    while (first < last) {
      const std::int64_t index = first / inner;
      const std::int64_t start = index * inner;
      if (first == start && last - first >= inner) {
        const std::int64_t end = last / inner;
        range(level, place, Runs(axis, index, end), index, end);
        first = end * inner;
      } else {
        const Runs runs(axis, index, index + 1);
        part(level + 1, enter(level, place, *runs.begin(), index), first - start,
             std::min(last - start, inner));
        first = start + inner;
      }
    }
  }

  // The first block of a run that starts at `index`.
  [[nodiscard]] Place enter(std::size_t level, Place place, const Run& run,
                            std::int64_t index) const {
    return {place.source + run.source * axes_[level].in_stride,
            place.target + index * axes_[level].out_stride,
            place.fills + index * fills_stride(level), std::max(place.fill, run.fill)};
  }

  [[nodiscard]] std::int64_t fills_stride(std::size_t level) const {
    return axes_[level].picks_fill ? std::ssize(schedule_.plan.fills) : 0;
  }

  // Writes the indices [begin, end) of a block's first axis.
  void range(std::size_t level, Place place, const Runs& runs, std::int64_t begin,
             std::int64_t end) const {
    if (takes_sheets(level, place)) {
      place.target += begin * axes_[level].out_stride;
      replay(level, place, 0, 1, runs, (end - begin) * levels_[level + 1].bytes);
      return;
    }
    for (const Run& run : runs) {
      one_run(level, place, run, begin);
      begin += run.count;
    }
  }

  void one_run(std::size_t level, Place place, const Run& run, std::int64_t index) const {
    const CopyAxis& axis = axes_[level];
    const bool reads = run.kind == Run::Kind::copy || run.kind == Run::Kind::spread;
    if (reads && levels_[level].dense && replays(level + 1, place)) {
      place.target += index * axis.out_stride;
      replay(level, place, 0, 1, {&run, 1}, run.count * levels_[level + 1].bytes);
    } else if (run.kind == Run::Kind::spread) {
      spread(level, enter(level, place, run, index), run.count);
    } else if (run.kind != Run::Kind::repeat) {
      blocks(level + 1, enter(level, place, run, index), run.step * axis.in_stride, run.count);
    } else if (levels_[level].dense && run.source * axis.out_stride <= longest_repeated_period) {
      kernels_.repeat(place.target + index * axis.out_stride, run.source * axis.out_stride,
                      run.count * axis.out_stride, stores_);
    } else {
      for (const std::int64_t last = index + run.count; index < last; index += run.source) {
        const std::int64_t end = std::min(index + run.source, last);
        range(level, place, Runs(axis, index, end), index, end);
      }
    }
  }

  // Writes `count` indices of the axis at `level`: a block and a gap in turn.
  void spread(std::size_t level, Place place, std::int64_t count) const {
    const CopyAxis& axis = axes_[level];
    for (; count > 0; count -= axis.gap + 1, place.source += axis.in_stride) {
      blocks(level + 1, place, 0, 1);
      place.target += axis.out_stride;
      blocks(level + 1, {place.source, place.target, place.fills, axis.before.fill}, 0, axis.gap);
      place.target += axis.gap * axis.out_stride;
    }
  }

  // Writes `count` consecutive blocks, which are `step` bytes apart in the input.
  void blocks(std::size_t level, Place place, std::int64_t step, std::int64_t count) const {
    const bool adjacent = levels_[count == 1 ? level : level - 1].dense;
    if (place.fill == no_fill) {
      if (count > 1 && step != 0 && schedule_.transposes && level + 1 == rank_) {
        transposed_rows(place, step, count);
        return;
      }
      if (adjacent && adjacent_blocks(level, place, step, count)) return;
      if (level == rank_) {
        kernels_.copy_grid({place.source,
                            place.target,
                            levels_[level].bytes,
                            {1, 0, 0},
                            Grid::Axis{count, step, axes_[level - 1].out_stride}});
        return;
      }
    } else if (place.fill >= levels_[level].top_fill) {
      const Pattern& pattern = place.fills[place.fill];
      if (adjacent || pattern.item == nullptr) {
        kernels_.fill(place.target, pattern, count * levels_[level].bytes, stores_);
        return;
      }
    }
    if (count == 1) {
      range(level, place, schedule_.runs[level], 0, axes_[level].out_size);
      return;
    }
    for (; count > 0; --count, place.source += step, place.target += axes_[level - 1].out_stride) {
      blocks(level, place, 0, 1);
      place.fills += fills_stride(level - 1);
    }
  }

  // Returns false if no kernel takes these blocks at once.
  [[nodiscard]] bool adjacent_blocks(std::size_t level, Place place, std::int64_t step,
                                     std::int64_t count) const {
    const std::int64_t bytes = levels_[level].bytes;
    if (level == rank_ && (step == bytes || count == 1)) {
      kernels_.copy(place.target, place.source, count * bytes, stores_);
    } else if (level == rank_ && step == 0) {
      kernels_.fill(place.target, make_pattern(place.source, bytes), count * bytes, stores_);
    } else if (step == 0 && count > 1 && bytes <= longest_repeated_period) {
      blocks(level, place, 0, 1);
      kernels_.repeat(place.target + bytes, bytes, (count - 1) * bytes, stores_);
    } else if (takes_sheets(level, place)) {
      replay(level, place, step, count, schedule_.runs[level], count * bytes);
    } else if (count == 1 && replays(level, place) && (level == 0 || !levels_[level - 1].dense)) {
      const Run alone{Run::Kind::copy, 1, no_fill, 1, 0};
      replay(0, place, 0, 1, {&alone, 1}, bytes);
    } else {
      return false;
    }
    return true;
  }

  // Whether there are programs for the blocks of this level.
  [[nodiscard]] bool replays(std::size_t level, Place place) const {
    return level == schedule_.replay.level && schedule_.replay.programs && place.fill == no_fill;
  }

  [[nodiscard]] bool takes_sheets(std::size_t level, Place place) const {
    return schedule_.replay.takes_sheets && replays(level + 1, place);
  }

  // Writes `count` sheets, each made of `runs` along the axis at `level`.
  void replay(std::size_t level, Place place, std::int64_t step, std::int64_t count,
              std::span<const Run> runs, std::int64_t bytes) const {
    const int masked = schedule_.masked_fill;
    kernels_.replay(*schedule_.replay.programs,
                    {place.source, step, count, runs, axes_[level].in_stride, place.fills,
                     masked == no_fill ? UINT64_MAX : place.fills[masked].word, place.target,
                     place.target + bytes, readable_, readable_end_},
                    stores_);
  }

  void transposed_rows(Place place, std::int64_t step, std::int64_t count) const {
    const std::size_t level = rank_ - 1;
    const CopyAxis& columns = axes_[level];
    const std::int64_t row_stride = axes_[level - 1].out_stride;
    for (std::int64_t row = 0; row < count; row += schedule_.band) {
      const Grid::Axis rows{std::min(schedule_.band, count - row), step, row_stride};
      const auto row_at = [&](std::int64_t i) {
        return Place{place.source + (row + i) * step, place.target + (row + i) * row_stride,
                     place.fills + (row + i) * fills_stride(level - 1)};
      };
      std::int64_t index = 0;
      for (const Run& run : schedule_.runs[level]) {
        if (run.kind == Run::Kind::copy) {
          const Place first = enter(level, row_at(0), run, index);
          kernels_.copy_grid(
              {first.source, first.target, levels_[rank_].bytes, rows,
               Grid::Axis{run.count, run.step * columns.in_stride, columns.out_stride}});
        } else if (run.kind == Run::Kind::fill && run.count < 8 && schedule_.channels == 1 &&
                   place.fills[run.fill].size == levels_[rank_].bytes) {
          kernels_.copy_grid({place.fills[run.fill].item,
                              enter(level, row_at(0), run, index).target, levels_[rank_].bytes,
                              Grid::Axis{rows.count, 0, row_stride},
                              Grid::Axis{run.count, 0, columns.out_stride}});
        } else {
          for (std::int64_t i = 0; i < rows.count; ++i) one_run(level, row_at(i), run, index);
        }
        index += run.count;
      }
    }
  }

  const Schedule& schedule_;
  const CopyKernels& kernels_;
  const CopyAxis* axes_;
  const Level* levels_;
  std::size_t rank_;
  const std::byte* readable_;
  const std::byte* readable_end_;
  Stores stores_;
};

// A few tasks for each worker even out their speeds. Tasks end between blocks where they can.
std::int64_t elements_per_task(const Schedule& schedule, int workers) {
  const Level& whole = schedule.levels.front();
  const std::int64_t tasks_each = std::clamp<std::int64_t>(whole.bytes / workers >> 18, 1, 32);
  const std::int64_t tasks = workers * std::max(tasks_each, whole.bytes / workers >> 25);
  const std::int64_t wanted = ceil_div(whole.elements, tasks);
  std::int64_t grain = 1;
  // A fill of several channels is written from its start.
  for (const Pattern& fill : std::span(schedule.fills).first(schedule.plan.fills.size())) {
    grain = std::max(grain, fill.size / schedule.plan.element_size);
  }
  for (const Level& level : schedule.levels) {
    if (level.elements <= wanted / 8) grain = std::max(grain, level.elements);
  }
  if (schedule.transposes) {
    const std::size_t rank = schedule.plan.axes.size();
    const std::int64_t band = std::min(schedule.band * schedule.levels[rank - 1].elements,
                                       schedule.levels[rank - 2].elements);
    if (band <= whole.elements / workers) grain = std::max(grain, band);
  }
  return ceil_div(wanted, grain) * grain;
}

}  // namespace

void run_copy(const Schedule& schedule, const std::byte* input, std::byte* output, Stores stores,
              int workers) {
  const CopyPlan& plan = schedule.plan;
  if (plan.axes.empty()) return;
  if (!schedule.kernels.can_stream) stores = Stores::cached;

  // Most loads from a tiny or empty input would cross its end, so it is read from a roomier copy.
  constexpr std::int64_t tiny = 128;
  std::array<std::byte, 2 * tiny> roomy;
  const std::byte* readable = input + plan.readable.begin;
  std::int64_t readable_bytes = plan.readable.end - plan.readable.begin;
  if (readable_bytes <= tiny) {
    schedule.kernels.copy(roomy.data(), readable, readable_bytes, Stores::cached);
    readable = roomy.data();
    readable_bytes = roomy.size();
  }
  const Walker walker(schedule, readable, readable + readable_bytes, stores);
  const Place place{readable - plan.readable.begin + plan.in_offset, output, schedule.fills.data()};

  const Level& whole = schedule.levels.front();
  // A huge copy is cut into tasks even for one thread, so that it can be interrupted.
  if (workers == 1 && whole.bytes < 64 << 20) {
    walker.write(place, 0, whole.elements);
    return;
  }
  const std::int64_t size = elements_per_task(schedule, workers);
  // By value: each pointer that another core has to follow is a cache miss before it can start.
  parallel_for({ceil_div(whole.elements, size), workers, whole.bytes},
               [walker, place, size, end = whole.elements](std::int64_t task, int /*worker*/) {
                 walker.write(place, task * size, std::min((task + 1) * size, end));
               });
}

}  // namespace ndpad::cpu
