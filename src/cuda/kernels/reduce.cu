// The statistics, as reductions by teams of threads.
#include "cuda/kernels/borders.hpp"
#include "cuda/kernels/device.cuh"
#include "cuda/kernels/numbers.hpp"
#include "rules/statistics.hpp"

namespace ndpad::cuda {
namespace {

// A statistic of rules/statistics.hpp, which has no use for the value that the target holds.
template <class Statistic>
struct Plain {
  using Value = typename Statistic::Value;
  using Partial = typename Statistic::Partial;
  using Result = Value;

  NDPAD_DEVICE Plain(Mode /*mode*/, const std::byte* /*target*/) {}
  NDPAD_DEVICE Partial lift(Value value) const { return Statistic::lift(value); }
  NDPAD_DEVICE static Partial combine(Partial a, Partial b) { return Statistic::combine(a, b); }
  NDPAD_DEVICE Value finish(Partial all, std::int64_t count) const {
    return Statistic::finish(all, count);
  }
};

// Given the upper middle value, finds the lower one and any NaN.
template <class T>
struct Median {
  using Value = T;
  using Result = T;
  using Largest = RankedExtreme<T, true>;
  using Key = typename Largest::Partial;
  struct Partial {
    Key largest;
    Key lower;  // The largest of the `below` keys that are less than the upper middle.
    std::int64_t below;
  };

  T upper;

  NDPAD_DEVICE Median(Mode /*mode*/, const std::byte* target) : upper(read<T>(target)) {}
  NDPAD_DEVICE Partial lift(T value) const {
    const Key key = Largest::lift(value);
    return {key, key, Ranking<T>::less(key, Largest::lift(upper)) ? 1 : 0};
  }
  NDPAD_DEVICE static Partial combine(Partial a, Partial b) {
    const Key lower = a.below == 0   ? b.lower
                      : b.below == 0 ? a.lower
                                     : Largest::combine(a.lower, b.lower);
    return {Largest::combine(a.largest, b.largest), lower, a.below + b.below};
  }
  NDPAD_DEVICE T finish(Partial all, std::int64_t count) const {
    const T top = Largest::finish(all.largest, count);
    if (is_nan(top)) return top;
    const T lower = all.below == count / 2 ? Ranking<T>::value(all.lower) : upper;
    return median_of(lower, upper, count % 2 == 0);
  }
};

// A minimum is the maximum of the negated values.
template <class T>
struct Tallied {
  using Value = T;
  using Partial = Tally;
  using Result = Tally;

  double sign;

  NDPAD_DEVICE Tallied(Mode mode, const std::byte* /*target*/)
      : sign(mode == Mode::minimum ? -1 : 1) {}
  NDPAD_DEVICE Tally lift(T value) const { return {sign * to_sum(value), 1}; }
  NDPAD_DEVICE static Tally combine(Tally a, Tally b) {
    if (a.extreme == b.extreme) return {a.extreme, a.count + b.count};
    return is_nan(a.extreme) || a.extreme > b.extreme ? a : b;
  }
  NDPAD_DEVICE Tally finish(Tally all, std::int64_t /*count*/) const {
    return {sign * all.extreme, all.count};
  }
};

template <class Statistic>
struct Reduce {
  using Parameters = StatisticParameters;
  using T = typename Statistic::Value;
  using Partial = typename Statistic::Partial;
  using Result = typename Statistic::Result;
  static_assert(sizeof(Partial) <= partial_bytes);
  static constexpr std::int64_t batch = sizeof(T) <= 8 ? 4 : 2;  // Loads under way in a thread.

  struct Subtotal {
    Partial partial;
    bool has_cells;
  };
  using Shared = std::array<Subtotal, block_threads>;

  NDPAD_DEVICE static Subtotal combine(const Subtotal& a, const Subtotal& b) {
    return b.has_cells ? Subtotal{Statistic::combine(a.partial, b.partial), true} : a;
  }

  NDPAD_DEVICE static Subtotal gather(const Parameters& job, Pointers pointers,
                                      Teams::Member self) {
    const std::int64_t step = job.teams.size();
    std::int64_t cell = self.begin + self.rank;
    if (self.line >= job.lines.count || cell >= self.end) return {};

    if (job.merges) {
      const std::byte* const slices =
          pointers.scratch + self.line * job.teams.cells * partial_bytes;
      Partial partial = read<Partial>(slices + cell * partial_bytes);
      NDPAD_ROLLED
      while ((cell += step) < self.end) {
        partial = Statistic::combine(partial, read<Partial>(slices + cell * partial_bytes));
      }
      return {partial, true};
    }
    const Statistic statistic(job.mode, pointers.target + self.line * sizeof(Result));
    const std::byte* address =
        pointers.source + job.lines.offset(self.line) + cell * job.lines.step;
    const std::int64_t jump = step * job.lines.step;
    Partial partial = statistic.lift(read_number<T>(address));
    std::int64_t left = (self.end - cell - 1) >> job.teams.size_bits;
    if (misalignment(address, sizeof(Real<T>)) == 0 && jump % sizeof(Real<T>) == 0) {
      NDPAD_ROLLED
      for (; left >= batch; left -= batch) {
        std::array<T, batch> values;
        NDPAD_UNROLLED
        for (std::int64_t i = 0; i < batch; ++i) values[i] = read_number<T, true>(address += jump);
        NDPAD_UNROLLED
        for (const T value : values) partial = Statistic::combine(partial, statistic.lift(value));
      }
    }
    NDPAD_ROLLED
    for (; left > 0; --left) {
      partial = Statistic::combine(partial, statistic.lift(read_number<T>(address += jump)));
    }
    return {partial, true};
  }

  NDPAD_DEVICE static void run(const Block& block, const Parameters& job, Pointers pointers,
                               Shared& shared) {
    block.each([&](unsigned thread) {
      shared[thread] = gather(job, pointers, job.teams.member(block.index(), thread));
    });
    combine_teams(block, job.teams, shared,
                  [](const Subtotal& a, const Subtotal& b) { return combine(a, b); });
    block.finally([&](unsigned thread) {
      const Teams::Member self = job.teams.member(block.index(), thread);
      if (self.rank != 0 || self.line >= job.lines.count) return;
      if (const Broad slices = job.teams.slices.value; slices > 1) {
        write(pointers.scratch + (self.line * slices + self.slice) * partial_bytes,
              shared[thread].partial);
        return;
      }
      std::byte* const target = pointers.target + self.line * sizeof(Result);
      write(target, Statistic(job.mode, target).finish(shared[thread].partial, job.cells));
    });
  }
};

}  // namespace

Entry<StatisticParameters> reduce_entry(DType dtype, Mode mode) {
  Entry<StatisticParameters> found;
  visit_device_number(dtype, [&]<class T>(std::type_identity<T>) {
    if (mode == Mode::maximum) found = entry<Reduce<Plain<RankedExtreme<T, true>>>>();
    if (mode == Mode::minimum) found = entry<Reduce<Plain<RankedExtreme<T, false>>>>();
    if (mode == Mode::mean) found = entry<Reduce<Plain<Mean<T>>>>();
    if (mode == Mode::median) found = entry<Reduce<Median<T>>>();
  });
  return found;
}

Entry<StatisticParameters> tally_entry(DType dtype) {
  Entry<StatisticParameters> found;
  visit_float(dtype, [&]<class T>(std::type_identity<T>) { found = entry<Reduce<Tallied<T>>>(); });
  return found;
}

}  // namespace ndpad::cuda
