// Any Fold as one launch.
#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <span>

#include "cuda/kernels/fold_map.hpp"
#include "cuda/launches/launch.hpp"

namespace ndpad::cuda {
namespace {

// A last axis that is an identity, from this size on, is a row by itself.
constexpr std::int64_t shortest_identity_row = 64;
// Rows of fewer bytes go through shared memory, if they can.
constexpr std::int64_t shortest_gathered_row = 2048;

bool is_single(const Term& term) { return term.repeats == 1 && term.weight.is_one(); }

// The cells [begin, end) that only the first term covers.
struct Core {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  explicit Core(const FoldAxis& axis) {
    if (axis.terms.empty() || !is_single(axis.terms[0]) || axis.terms[0].step != 1) return;
    begin = axis.terms[0].target;
    end = begin + axis.terms[0].count;
    for (const Term& term : std::span(axis.terms).subspan(1)) {
      const std::int64_t term_end = term.target + term.count;
      if (term.target - begin < end - term_end) {
        begin = std::clamp(term_end, begin, end);
      } else {
        end = std::clamp(term.target, begin, end);
      }
    }
  }
};

// Whether the borders can be added to the body where it lies.
bool folds_in_place(const FoldAxis& axis) {
  if (axis.terms.empty()) return false;
  const Term& body = axis.terms[0];
  const auto is_outside = [&](const Term& term) {
    const std::int64_t to_last_cell = (term.count - 1) * term.step;
    const std::int64_t last =
        std::max<std::int64_t>(to_last_cell, 0) + (term.repeats - 1) * term.period;
    return term.weight.is_one() &&
           (term.source + last < body.source ||
            term.source + std::min<std::int64_t>(to_last_cell, 0) >= body.source + body.count);
  };
  return is_single(body) && body.step == 1 && body.count == axis.size &&
         std::all_of(axis.terms.begin() + 1, axis.terms.end(), is_outside);
}

bool is_narrow(const Fold& fold, const Tuning& tuning) {
  std::int64_t largest = 0;
  std::int64_t span = fold.source.size;
  std::int64_t cells = 1;
  std::size_t terms = 1;
  for (const FoldAxis& axis : fold.axes) {
    largest = std::max(largest, axis.source_size);
    span += (axis.source_size - 1) * std::abs(axis.source_stride);
    cells *= axis.size;
    terms += axis.is_identity() ? 0 : axis.terms.size();
  }
  return std::max({largest, span, cells}) < tuning.narrow_limit &&
         fold.axes.size() <= FoldParameters<Narrow>::most_axes &&
         terms <= FoldParameters<Narrow>::most_terms;
}

// Axes count from the fastest here.
template <class Index>
class FoldPlanner {
 public:
  FoldPlanner(const Fold& fold, Places at, bool aligned) : fold_(fold), at_(at) {
    map_.aligned = aligned;
    map_.rank = static_cast<int>(fold.axes.size());
    const bool has_element = map_.rank > 1 && axis(0).is_identity() && !axis(1).is_identity() &&
                             axis(0).size < shortest_identity_row;
    map_.element = Divisor<Index>(has_element ? axis(0).size : 1);
    row_level_ = has_element ? 1 : 0;
    for (int level = 0; level < map_.rank; ++level) map_axis(level);
  }

  Launch choose(const Tuning& tuning) {
    set_rows(row_level_ + 1);
    const bool is_float = fold_.source.kind != Kind::unsigned_integer;
    if (map_.aligned && is_float && fold_.source == fold_.target &&
        as_bytes(map_.row.value) < shortest_gathered_row) {
      if (std::optional<Launch> launch = by_bricks(tuning)) return *std::move(launch);
    }
    return by_rows();
  }

 private:
  [[nodiscard]] const FoldAxis& axis(int level) const { return fold_.axes[map_.rank - 1 - level]; }

  void map_axis(int level) {
    const FoldAxis& given = axis(level);
    const Core core(given);
    FoldWalk<Index>& walk = map_.axes[level];
    walk.size = Divisor<Index>(given.size);
    walk.stride = given.source_stride;
    walk.core_begin = core.begin;
    walk.core_count = core.end - core.begin;
    if (!given.terms.empty()) walk.core_shift = given.terms[0].source - given.terms[0].target;
    if (given.is_identity() && level != row_level_) return;
    const std::int64_t element = map_.element.value;
    const bool dense = given.source_stride == as_bytes(element);
    walk.first_term = terms_;
    for (const Term& term : given.terms) {
      TermWalk<Index>& narrowed = map_.terms.at(terms_++);
      narrowed.target = term.target;
      narrowed.count = term.count;
      narrowed.source = term.source;
      narrowed.step = term.count == 1 ? 1 : term.step;
      narrowed.period = term.period;
      narrowed.repeats = term.repeats;
      narrowed.weighted = !term.weight.is_one();
      const bool even = term.count == 1 || (dense && (element == 1 || term.step == 1));
      narrowed.straight = map_.aligned && even && is_single(term);
      narrowed.weight = term.weight;
    }
    walk.end_term = terms_;
  }

  [[nodiscard]] std::int64_t as_bytes(std::int64_t cells) const {
    return cells * fold_.source.size;
  }

  void set_rows(int split) {
    std::int64_t row = 1;
    map_.split = split;
    map_.rows = 1;
    for (int level = 0; level < split; ++level) row *= axis(level).size;
    for (int level = split; level < map_.rank; ++level) map_.rows *= axis(level).size;
    map_.row = Divisor<Index>(row);
  }

  Launch launch(FoldKernel kernel, std::int64_t blocks) const {
    Launch launch(fold_entry<Index>(kernel, fold_.source, fold_.target), blocks, map_, at_);
    if (map_.aligned) launch.needs = {fold_.source.size, fold_.target.size};
    return launch;
  }

  Launch by_rows() {
    const std::uint64_t threads = divide_up(map_.row.value, cells_per_thread(fold_.source.size));
    const std::int64_t team = std::min<std::int64_t>(std::bit_ceil(threads), 32);
    map_.team_bits = std::countr_zero(static_cast<std::uint64_t>(team));
    map_.chunks = Divisor<Index>(divide_up(threads, team));
    return launch(FoldKernel::rows, divide_up(map_.rows * map_.chunks.value, block_threads / team));
  }

  // A brick ends at the last folded axis that fits.
  std::optional<Launch> by_bricks(const Tuning& tuning) {
    const std::int64_t capacity = brick_capacity(fold_.source.size);
    int split = 0;
    for (std::int64_t level = 0, source = 1, target = 1; level < map_.rank; ++level) {
      const FoldAxis& given = axis(level);
      if (!folds_in_place(given) || given.source_size > capacity / source ||
          (given.source_size > 1 && given.source_stride != as_bytes(source))) {
        break;
      }
      const std::int64_t rim = given.size - map_.axes[level].core_count;
      if (!given.is_identity()) {
        if (rim == 0) break;
        BrickAxis& along = map_.brick_axes[map_.brick_rank++];
        along.level = static_cast<int>(level);
        along.source_block = source * given.source_size;
        along.target_block = SmallDivisor(target * given.size);
        along.gap = (given.source_size - given.size) * source;
        along.stride = SmallDivisor(source);
        along.rim = SmallDivisor(rim);
        along.blocks_at_once = std::max<std::int64_t>(block_threads / (rim * source), 1);
        map_.body_offset += given.terms[0].source * source;
        map_.brick = SmallDivisor(source * given.source_size);
        split = static_cast<int>(level) + 1;
      }
      source *= given.source_size;
      target *= given.size;
    }
    if (split == 0) return std::nullopt;
    set_rows(split);

    const std::int64_t brick = map_.brick.value;
    map_.bricks_adjoin =
        split == map_.rank || (split + 1 == map_.rank && axis(split).is_identity() &&
                               axis(split).source_stride == as_bytes(brick));
    // Few enough to keep the device busy, and whole vectors where they fit.
    const std::int64_t most_per_block = divide_up(map_.rows * block_threads, tuning.busy_threads);
    std::int64_t bricks = std::min({capacity / brick, most_per_block, std::int64_t{block_threads}});
    const std::int64_t group = vector_bytes / alignment_of(as_bytes(brick));
    if (bricks > group) bricks -= bricks % group;
    map_.bricks_per_block = bricks;
    map_.team_bits = std::bit_width(std::clamp<std::uint64_t>(brick / 2, 1, block_threads)) - 1;
    return launch(FoldKernel::bricks, divide_up(map_.rows, bricks));
  }

  const Fold& fold_;
  Places at_;
  int row_level_ = 0;
  int terms_ = 0;
  FoldParameters<Index> map_;
};

Launch launch_for(const Fold& fold, Places at, Alignment pointers, const Tuning& tuning) {
  std::int64_t bits = pointers.source;
  for (const FoldAxis& axis : fold.axes) bits |= axis.source_stride;
  const bool aligned = bits % fold.source.size == 0 && pointers.target % fold.target.size == 0;
  return is_narrow(fold, tuning) ? FoldPlanner<Narrow>(fold, at, aligned).choose(tuning)
                                 : FoldPlanner<Broad>(fold, at, aligned).choose(tuning);
}

}  // namespace

void add_fold(Program& program, const Fold& fold, Place source, Place target) {
  const auto plan = [fold, at = Places{source, target}, tuning = program.tuning](Alignment given) {
    return launch_for(fold, at, given, tuning);
  };
  program.launches.emplace_back(plan({vector_bytes, vector_bytes})).replan = plan;
}

}  // namespace ndpad::cuda
