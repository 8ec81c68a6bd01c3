// Part of kernels.cpp: descends through the terms of each axis until a kernel can take the rest.

template <class T>
class Walker {
 public:
  static void sum(const FoldSchedule& schedule, const Tile& tile, const std::byte* source,
                  std::byte* sums) {
    Walker(schedule, tile).add(0, {source, sums, 1, 0, 0, 1, true});
  }

  static void finish(const FoldSchedule& schedule, const Tile& tile, const std::byte* source,
                     std::byte* sums, std::byte* target) {
    if constexpr (Half<T>) {
      Walker(schedule, tile).round(0, {source, target, 1, 0, 0, 1, true}, sums);
    }
  }

 private:
  using Sum = SumOf<T>;
  using Product = typename OneLane<T>::Vector;
  static constexpr std::int64_t sum_size = sizeof(Sum);
  // Fewer in a row are not worth passes of their own.
  static constexpr std::int64_t shortest_plain_cells = 128;

  Walker(const FoldSchedule& schedule, const Tile& tile) : schedule_(schedule), tile_(tile) {}

  static Sum times(Sum a, Sum b) { return static_cast<Sum>(Product{a} * Product{b}); }

  // The indices of an axis that lie in the tile, and the tile's cells in each.
  struct Range {
    std::int64_t begin;
    std::int64_t count;
    std::int64_t cells;
  };

  [[nodiscard]] Range range_at(std::size_t level) const {
    const std::int64_t cells = schedule_.cells_from[level + 1];
    if (level > tile_.level) return {0, schedule_.axes[level].size, cells};
    if (level == tile_.level) return {tile_.index[level], tile_.count, cells};
    return {tile_.index[level], 1, tile_.count * schedule_.cells_from[tile_.level + 1]};
  }

  [[nodiscard]] bool is_thin_row(std::size_t level) const {
    return level == schedule_.leaf && level > tile_.level && schedule_.thin_row;
  }

  // Writes the elements of blocks that have no other source. Where that holds for a part of them
  // too, it needs no sums in memory.
  void round(std::size_t level, const Batch<T>& blocks, std::byte* sums) const {
    if (is_thin_row(level)) return replay_thin<T, Finish::round>(schedule_, blocks);
    if (level == schedule_.leaf && schedule_.program) return replay(schedule_, blocks, true);
    constexpr std::int64_t size = sizeof(T);
    const Range all = range_at(level);
    const std::int64_t stride = schedule_.axes[level].source_stride;
    const PlainCells& plain = schedule_.plain[level];
    const auto by_sums = [&](Range part) {
      if (part.count == 0) return;
      const std::int64_t cells = part.count * part.cells;
      add_terms(
          level,
          {blocks.source, sums, blocks.count, blocks.source_stride, cells * sum_size, 1, true},
          part);
      std::byte* const target = blocks.sums + (part.begin - all.begin) * part.cells * size;
      if (part.count == all.count) return round_sums<T>(target, sums, blocks.count * cells);
      for (std::int64_t i = 0; i < blocks.count; ++i) {
        round_sums<T>(target + i * blocks.sums_stride, sums + i * cells * sum_size, cells);
      }
    };
    const std::int64_t end = all.begin + all.count;
    const std::int64_t first = std::clamp(plain.begin, all.begin, end);
    const std::int64_t last = std::clamp(plain.end, all.begin, end);
    if (level == schedule_.leaf && (last - first) * all.cells < shortest_plain_cells) {
      return by_sums(all);
    }
    for (std::int64_t i = 0; i < blocks.count && first < last; ++i) {
      const std::byte* source =
          blocks.source + i * blocks.source_stride + plain.offset + (first - plain.begin) * stride;
      std::byte* target =
          blocks.sums + i * blocks.sums_stride + (first - all.begin) * all.cells * size;
      if (level == schedule_.leaf) {
        round_cells<T>(target, source, (last - first) * all.cells);
      } else {
        round(level + 1, {source, target, last - first, stride, all.cells * size, 1, true}, sums);
      }
    }
    by_sums({all.begin, first - all.begin, all.cells});
    by_sums({last, end - last, all.cells});
  }

  // Adds blocks of the axes from `level` on.
  void add(std::size_t level, Batch<T> blocks) const {
    if (is_thin_row(level)) {
      if (blocks.fresh && blocks.weight == 1) {
        return replay_thin<T, Finish::write>(schedule_, blocks);
      }
      // A program adds in another order, and so do the terms where several rows share their sums.
      if (!schedule_.program && !blocks.fresh && (blocks.sums_stride != 0 || blocks.count == 1)) {
        return replay_thin<T, Finish::add>(schedule_, blocks);
      }
    }
    if (level == schedule_.leaf && schedule_.program) return replay(schedule_, blocks, false);
    const Range range = range_at(level);
    if (level == schedule_.leaf || blocks.sums_stride != 0) return add_terms(level, blocks, range);
    // Blocks that share their sums are added one after the other.
    for (; blocks.count > 0; blocks.advance(1)) add_terms(level, blocks.first(), range);
  }

  void add_terms(std::size_t level, const Batch<T>& blocks, Range range) const {
    const FoldAxis& axis = schedule_.axes[level];
    const auto [begin, count, cells] = range;
    const std::int64_t bytes = cells * sum_size;
    bool fresh = blocks.fresh;
    if (fresh && !starts_with_copy(axis, begin, count)) {
      for (std::int64_t i = 0; i < blocks.count; ++i) {
        std::memset(blocks.sums + i * blocks.sums_stride, 0, count * bytes);
      }
      fresh = false;
    }
    for (const Term& whole : axis.terms) {
      const std::int64_t skipped = std::max<std::int64_t>(begin - whole.target, 0);
      const std::int64_t end = std::min(whole.count, begin + count - whole.target);
      if (skipped >= end) continue;
      const Part part{whole, whole.source + skipped * whole.step, end - skipped};
      Batch<T> batch = blocks;
      batch.sums += (whole.target + skipped - begin) * bytes;
      batch.fresh = std::exchange(fresh, false);
      if (level == schedule_.leaf) {
        add_to_rows(part, axis.source_stride, batch);
      } else {
        descend(level, part, batch);
      }
    }
  }

  static bool starts_with_copy(const FoldAxis& axis, std::int64_t begin, std::int64_t count) {
    if (axis.terms.empty()) return false;
    const Term& term = axis.terms.front();
    return term.target <= begin && begin + count <= term.target + term.count && term.step == 1 &&
           term.repeats == 1 && term.weight.slope == 0;
  }

  // The cells of a term that lie in the tile.
  struct Part {
    const Term& term;
    std::int64_t source;
    std::int64_t count;
  };

  // A kernel's call takes the blocks or the cells of the part, whichever are more.
  void descend(std::size_t level, Part part, Batch<T> blocks) const {
    const Term& term = part.term;
    if (blocks.fresh || part.count >= blocks.count || term.repeats > 1) {
      for (; blocks.count > 0; blocks.advance(1)) descend_one(level, part, blocks);
      return;
    }
    for (std::int64_t t = 0; t < part.count; ++t) {
      const std::int64_t cell = part.source + t * term.step;
      Batch<T> across = blocks;
      across.source += cell * schedule_.axes[level].source_stride;
      across.sums += t * schedule_.cells_from[level + 1] * sum_size;
      across.weight = times(blocks.weight, term.weight.at<Sum>(cell));
      add(level + 1, across);
    }
  }

  void descend_one(std::size_t level, Part part, const Batch<T>& block) const {
    const Term& term = part.term;
    const std::int64_t stride = schedule_.axes[level].source_stride;
    const std::int64_t bytes = schedule_.cells_from[level + 1] * sum_size;
    if (term.count == 1 && term.weight.slope == 0 && !block.fresh) {
      return add(level + 1,
                 {block.source + part.source * stride, block.sums, term.repeats,
                  term.period * stride, 0, times(block.weight, term.weight.at<Sum>(0)), false});
    }
    const std::int64_t together = term.weight.slope == 0 ? part.count : 1;
    for (std::int64_t r = 0; r < term.repeats; ++r) {
      for (std::int64_t t = 0; t < part.count; t += together) {
        const std::int64_t cell = part.source + t * term.step + r * term.period;
        add(level + 1,
            {block.source + cell * stride, block.sums + t * bytes, together, term.step * stride,
             bytes, times(block.weight, term.weight.at<Sum>(cell)), block.fresh});
      }
    }
  }

  void add_to_rows(Part part, std::int64_t stride, Batch<T> rows) const {
    const Term& term = part.term;
    if (term.weight.slope != 0) return add_weighted(part, stride, rows);
    const std::int64_t channels = schedule_.channels;
    rows.source += part.source * stride;
    rows.weight = times(rows.weight, term.weight.at<Sum>(0));
    if (channels == 1 && term.period == 1 && term.repeats >= 16) {
      add_totals(rows, term.repeats);
    } else if (channels == 1 || term.step == 1) {
      add_rows(rows, term.step, {part.count * channels, term.repeats, term.period * stride});
    } else {
      add_mirrored_pixels(part, stride, rows);
    }
  }

  // The kernel loops over the rows or over the pixels of a row, whichever are more.
  void add_mirrored_pixels(Part part, std::int64_t stride, Batch<T> rows) const {
    const Span pixel{schedule_.channels, part.term.repeats, part.term.period * stride};
    Batch<T> other = rows;
    other.count = part.count;
    other.source_stride = -stride;
    other.sums_stride = pixel.cells * sum_size;
    if (other.count > rows.count) std::swap(rows, other);
    for (std::int64_t i = 0; i < other.count; ++i) {
      add_rows(rows, 1, pixel);
      rows.source += other.source_stride;
      rows.sums += other.sums_stride;
    }
  }

  // Weights are found once for all the rows, along the repeats of a single cell or else the cells.
  void add_weighted(Part part, std::int64_t stride, const Batch<T>& rows) const {
    using One = OneLane<T>;
    constexpr std::int64_t at_once = 256;
    const Term& term = part.term;
    const bool single = part.count == 1;
    const std::int64_t length = single ? term.repeats : part.count;
    const std::int64_t step = single ? term.period : term.step;
    const std::int64_t sums_step = single ? 0 : schedule_.channels * sum_size;
    std::array<Sum, at_once> weights;
    for (std::int64_t r = 0; r < (single ? 1 : term.repeats); ++r) {
      for (std::int64_t done = 0; done < length; done += at_once) {
        const std::int64_t first = part.source + r * term.period + done * step;
        const std::int64_t count = std::min(at_once, length - done);
        for (std::int64_t i = 0; i < count; ++i) {
          weights[i] = times(rows.weight, term.weight.at<Sum>(first + i * step));
        }
        for (std::int64_t row = 0; row < rows.count; ++row) {
          const std::byte* source = rows.source + row * rows.source_stride + first * stride;
          std::byte* sums = rows.sums + row * rows.sums_stride + done * sums_step;
          if (schedule_.channels >= 8) {
            for (std::int64_t i = 0; i < count; ++i) {
              add_rows<T>(
                  {source + i * step * stride, sums + i * sums_step, 1, 0, 0, weights[i], false}, 1,
                  {schedule_.channels, 1, 0});
            }
            continue;
          }
          for (std::int64_t c = 0; c < schedule_.channels;
               ++c, source += sizeof(T), sums += sum_size) {
            const auto product = [&](std::int64_t i) {
              return weights[i] * One::read(source + i * step * stride);
            };
            if (single) {
              Product total = One::read_sums(sums);
              for (std::int64_t i = 0; i < count; ++i) total += product(i);
              One::write_sums(sums, total);
              continue;
            }
            for (std::int64_t i = 0; i < count; ++i) {
              One::write_sums(sums + i * sums_step,
                              One::read_sums(sums + i * sums_step) + product(i));
            }
          }
        }
      }
    }
  }

  const FoldSchedule& schedule_;
  const Tile& tile_;
};
