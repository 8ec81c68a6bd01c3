#include "cpu/copy/walker.hpp"

#include <algorithm>

namespace ndpad::cpu {
namespace {

// A longer period has left the caches by the time it repeats, and is read from the input again.
constexpr std::int64_t longest_repeated_period = std::int64_t{128} << 10;

}  // namespace

void Walker::part(std::size_t level, Place place, std::int64_t first, std::int64_t last) const {
  if (first == 0 && last == course_.levels[level].elements) {
    blocks(level, place, 0, 1);
    return;
  }
  const CopyAxis& axis = course_.axes[level];
  const std::int64_t inner = course_.levels[level + 1].elements;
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

void Walker::range(std::size_t level, Place place, const Runs& runs, std::int64_t begin,
                   std::int64_t end) const {
  if (takes_sheets(level, place)) {
    place.target += begin * course_.axes[level].out_stride;
    replay(level, place, 0, 1, runs, (end - begin) * course_.levels[level + 1].bytes);
    return;
  }
  if (has_plain_rows(level)) return row(place, runs, begin);
  for (const Run& run : runs) {
    one_run(level, place, run, begin);
    begin += run.count;
  }
}

// Whether the blocks of this level are contiguous rows that no program writes.
inline bool Walker::has_plain_rows(std::size_t level) const {
  return level + 1 == course_.axes.size() && course_.replay == nullptr &&
         course_.levels[level].dense && fills_stride(level) == 0;
}

// A short cut for the commonest runs of such a row, where the descent would take longer than they.
inline void Walker::row(const Place& place, const Runs& runs, std::int64_t index) const {
  const CopyAxis& axis = course_.axes.back();
  const std::int64_t size = course_.levels[course_.axes.size()].bytes;
  for (const Run& run : runs) {
    std::byte* const target = place.target + index * size;
    const std::byte* const source = place.source + run.source * axis.in_stride;
    const std::int64_t step = run.step * axis.in_stride;
    if (run.kind == Run::Kind::fill) {
      const Pattern& pattern = place.fills[std::max(place.fill, run.fill)];
      course_.kernels->fill(target, pattern, run.count * size, stores_);
    } else if (run.kind != Run::Kind::copy || place.fill != no_fill ||
               (step != size && step != 0)) {
      one_run(course_.axes.size() - 1, place, run, index);
    } else if (step == 0) {
      course_.kernels->fill(target, make_pattern(source, size), run.count * size, stores_);
    } else {
      course_.kernels->copy(target, source, run.count * size, stores_);
    }
    index += run.count;
  }
}

void Walker::one_run(std::size_t level, Place place, const Run& run, std::int64_t index) const {
  const CopyAxis& axis = course_.axes[level];
  const bool dense = course_.levels[level].dense;
  const bool reads = run.kind == Run::Kind::copy || run.kind == Run::Kind::spread;
  if (reads && dense && replays(level + 1, place)) {
    place.target += index * axis.out_stride;
    replay(level, place, 0, 1, {&run, 1}, run.count * course_.levels[level + 1].bytes);
  } else if (run.kind == Run::Kind::spread) {
    spread(level, enter(level, place, run, index), run.count);
  } else if (run.kind != Run::Kind::repeat) {
    blocks(level + 1, enter(level, place, run, index), run.step * axis.in_stride, run.count);
  } else if (dense && run.source * axis.out_stride <= longest_repeated_period) {
    course_.kernels->repeat(place.target + index * axis.out_stride, run.source * axis.out_stride,
                            run.count * axis.out_stride, stores_);
  } else {
    for (const std::int64_t last = index + run.count; index < last; index += run.source) {
      const std::int64_t end = std::min(index + run.source, last);
      range(level, place, Runs(axis, index, end), index, end);
    }
  }
}

// Writes `count` indices of the axis at `level`: a block and a gap in turn.
void Walker::spread(std::size_t level, Place place, std::int64_t count) const {
  const CopyAxis& axis = course_.axes[level];
  for (; count > 0; count -= axis.gap + 1, place.source += axis.in_stride) {
    blocks(level + 1, place, 0, 1);
    place.target += axis.out_stride;
    blocks(level + 1, {place.source, place.target, place.fills, axis.before.fill}, 0, axis.gap);
    place.target += axis.gap * axis.out_stride;
  }
}

// Writes `count` consecutive blocks, which are `step` bytes apart in the input.
void Walker::blocks(std::size_t level, Place place, std::int64_t step, std::int64_t count) const {
  const Level* levels = course_.levels;
  if (place.fill == no_fill) {
    const bool adjacent = levels[count == 1 ? level : level - 1].dense;
    if (adjacent && adjacent_blocks(level, place, step, count)) return;
    if (level == course_.axes.size()) {
      const Grid grid{place.source,
                      place.target,
                      levels[level].bytes,
                      {1, 0, 0},
                      Grid::Axis{count, step, course_.axes[level - 1].out_stride}};
      return grid.element_size > 16 ? course_.kernels->copy_spans(grid, stores_)
                                    : course_.kernels->copy_grid(grid);
    }
  } else if (place.fill >= levels[level].top_fill && filled_blocks(level, place, count)) {
    return;
  }
  if (count == 1) {
    range(level, place, course_.runs[level], 0, course_.axes[level].out_size);
    return;
  }
  const bool are_plain_rows = place.fill == no_fill && has_plain_rows(level);
  for (; count > 0; --count, place.source += step) {
    are_plain_rows ? row(place, course_.runs[level], 0) : blocks(level, place, 0, 1);
    place.target += course_.axes[level - 1].out_stride;
    place.fills += fills_stride(level - 1);
  }
}

// Here and below, returns false if no kernel takes these blocks at once.
inline bool Walker::adjacent_blocks(std::size_t level, Place place, std::int64_t step,
                                    std::int64_t count) const {
  const CopyKernels& kernels = *course_.kernels;
  const std::int64_t bytes = course_.levels[level].bytes;
  const bool are_elements = level == course_.axes.size();
  if (are_elements && (step == bytes || count == 1)) {
    kernels.copy(place.target, place.source, count * bytes, stores_);
  } else if (are_elements && step == 0) {
    kernels.fill(place.target, make_pattern(place.source, bytes), count * bytes, stores_);
  } else if (step == 0 && count > 1 && bytes <= longest_repeated_period &&
             fills_stride(level - 1) == 0) {
    blocks(level, place, 0, 1);
    kernels.repeat(place.target + bytes, bytes, (count - 1) * bytes, stores_);
  } else if (takes_sheets(level, place)) {
    replay(level, place, step, count, course_.runs[level], count * bytes);
  } else if (count == 1 && replays(level, place) &&
             (level == 0 || !course_.levels[level - 1].dense)) {
    const Run alone{Run::Kind::copy, 1, no_fill, 1, 0};
    replay(0, place, 0, 1, {&alone, 1}, bytes);
  } else {
    return false;
  }
  return true;
}

inline bool Walker::filled_blocks(std::size_t level, Place place, std::int64_t count) const {
  const Pattern& pattern = place.fills[place.fill];
  const std::int64_t bytes = course_.levels[level].bytes;
  if (pattern.item == nullptr) return true;
  if (count > 1 && fills_stride(level - 1) != 0) return false;
  if (course_.levels[count == 1 ? level : level - 1].dense) {
    course_.kernels->fill(place.target, pattern, count * bytes, stores_);
    return true;
  }
  if (level < course_.axes.size()) return false;
  const std::int64_t stride = course_.axes[level - 1].out_stride;
  if (pattern.fits_word && bytes <= 8) {
    course_.kernels->copy_grid({reinterpret_cast<const std::byte*>(&pattern.word), place.target,
                                bytes, Grid::Axis{1, 0, 0}, Grid::Axis{count, 0, stride}});
    return true;
  }
  for (; count > 0; --count, place.target += stride)
    course_.kernels->fill(place.target, pattern, bytes, stores_);
  return true;
}

// Whether there are programs for the blocks of this level.
inline bool Walker::replays(std::size_t level, Place place) const {
  return course_.replay != nullptr && level == course_.replay->level && place.fill == no_fill;
}

inline bool Walker::takes_sheets(std::size_t level, Place place) const {
  return replays(level + 1, place) && course_.replay->takes_sheets;
}

// Writes `count` sheets, each made of `runs` along the axis at `level`.
inline void Walker::replay(std::size_t level, Place place, std::int64_t step, std::int64_t count,
                           std::span<const Run> runs, std::int64_t bytes) const {
  course_.kernels->replay(
      course_.replay->programs,
      {place.source, step, count, runs, course_.axes[level].in_stride, place.fills,
       count > 1 ? fills_stride(level - 1) : 0, fills_stride(level), course_.replay->masked_fill,
       place.target, place.target + bytes, readable_.data(), readable_.data() + readable_.size()},
      stores_);
}

}  // namespace ndpad::cpu
