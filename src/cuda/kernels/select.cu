// Selects a middle value of each line, by counting one digit of its key after another.
#include <bit>

#include "cuda/kernels/borders.hpp"
#include "cuda/kernels/device.cuh"
#include "cuda/kernels/numbers.hpp"
#include "rules/statistics.hpp"

namespace ndpad::cuda {
namespace {

// Ranking's keys as unsigned numbers. NaN goes anywhere, since it makes the median NaN.
template <class T>
struct Digits {
  using Ranks = Ranking<T>;
  using Key = typename Ranks::Key;
  using Bits = Unit<sizeof(T)>;
  static constexpr Bits sign = std::is_signed_v<Key> ? Bits{1} << (8 * sizeof(T) - 1) : 0;

  NDPAD_DEVICE static Bits bits(T value) { return static_cast<Bits>(Ranks::key(value)) ^ sign; }
  NDPAD_DEVICE static T value(Bits bits) { return Ranks::value(static_cast<Key>(bits ^ sign)); }
};

template <class R>
struct Digits<Complex<R>> {
  using Part = Digits<R>;
  using Bits = std::conditional_t<sizeof(R) == 4, std::uint64_t, __uint128_t>;
  static constexpr unsigned part_bits = 8 * sizeof(R);

  // The two zeros tie among complex numbers, and adding one makes them the same.
  NDPAD_DEVICE static Bits bits(Complex<R> value) {
    return Bits{Part::bits(value.real() + 0)} << part_bits | Part::bits(value.imag() + 0);
  }
  NDPAD_DEVICE static Complex<R> value(Bits bits) {
    using Half = typename Part::Bits;
    return {Part::value(static_cast<Half>(bits >> part_bits)),
            Part::value(static_cast<Half>(bits))};
  }
};

template <class T>
struct ByValue {
  using Value = T;
  using Bits = typename Digits<T>::Bits;

  NDPAD_DEVICE static Bits key(T value, std::int64_t /*cell*/, int /*digits*/) {
    return Digits<T>::bits(value);
  }
  NDPAD_DEVICE static T result(Bits key, int /*digits*/) { return Digits<T>::value(key); }
};

// Equal values, the two zeros included, are in the order of their cells.
template <class T>
struct ByValueAndCell {
  using Value = T;
  using Bits = __uint128_t;

  NDPAD_DEVICE static unsigned cell_bits(int digits) { return digits * digit_bits - 8 * sizeof(T); }
  NDPAD_DEVICE static Bits key(T value, std::int64_t cell, int digits) {
    return Bits{Digits<T>::bits(value == T{} ? T{} : value)} << cell_bits(digits) | cell;
  }
  NDPAD_DEVICE static std::int64_t result(Bits key, int digits) {
    return static_cast<std::int64_t>(key & ((Bits{1} << cell_bits(digits)) - 1));
  }
};

// Whole lines take one launch. Sliced ones take two for each digit: one leaves the counts of the
// slices in scratch, after the lines' states, and the other merges them.
template <class Order>
struct Select {
  using Parameters = StatisticParameters;
  using Bits = typename Order::Bits;
  static constexpr std::int64_t longest_compared = 16;

  struct State {
    Bits prefix;  // The digits so far, as a number.
    Broad rank;   // Of the wanted key among those that start so.
  };
  static_assert(sizeof(State) <= selection_bytes);

  // Each thread has its own counters, so none is atomic. The extra one staggers their memory banks.
  struct Shared {
    std::array<State, block_threads> states;
    std::array<std::array<Broad, block_threads + 1>, digit_values> counts;
  };

  NDPAD_DEVICE static Bits key(const Parameters& job, const std::byte* line, std::int64_t cell) {
    const auto value = read_number<typename Order::Value>(line + cell * job.lines.step);
    return Order::key(value, cell, job.digits);
  }

  // The wanted key is the largest with at most `rank` keys below it.
  NDPAD_DEVICE static Bits by_comparing(const Parameters& job, const std::byte* line) {
    Bits middle = 0;
    NDPAD_ROLLED
    for (int cell = 0; cell < job.cells; ++cell) {
      const Bits candidate = key(job, line, cell);
      int below = 0;
      NDPAD_ROLLED
      for (int other = 0; other < job.cells; ++other) below += key(job, line, other) < candidate;
      if (below <= job.rank) middle = greater(middle, candidate);
    }
    return middle;
  }

  NDPAD_DEVICE static std::byte* slice_counts(const Parameters& job, Pointers pointers,
                                              Broad slices, Broad line, Broad slice) {
    return pointers.scratch + job.lines.count * selection_bytes +
           (line * slices + slice) * digit_values * sizeof(Broad);
  }

  NDPAD_DEVICE static void count(const Parameters& job, Pointers pointers, Shared& shared,
                                 unsigned thread, Teams::Member self, int digit) {
    NDPAD_UNROLLED
    for (unsigned value = 0; value < digit_values; ++value) shared.counts[value][thread] = 0;
    const std::byte* const line = pointers.source + job.lines.offset(self.line);
    const Bits prefix = shared.states[self.team].prefix;
    NDPAD_ROLLED
    for (std::int64_t cell = self.begin + self.rank; cell < self.end; cell += job.teams.size()) {
      if (job.merges) {
        const std::byte* counts = slice_counts(job, pointers, job.teams.cells, self.line, cell);
        NDPAD_UNROLLED
        for (unsigned value = 0; value < digit_values; ++value) {
          shared.counts[value][thread] += read<Broad>(counts + value * sizeof(Broad));
        }
        continue;
      }
      const Bits leading = key(job, line, cell) >> (job.digits - 1 - digit) * digit_bits;
      if (leading >> digit_bits == prefix) ++shared.counts[leading % digit_values][thread];
    }
  }

  // Leaves a team's counts with its first thread, and those of a slice in scratch too.
  NDPAD_DEVICE static void total(const Parameters& job, Pointers pointers, Shared& shared,
                                 Teams::Member self) {
    const Teams& teams = job.teams;
    NDPAD_ROLLED
    for (unsigned value = self.rank; value < digit_values; value += teams.size()) {
      Broad sum = 0;
      for (unsigned rank = 0; rank < teams.size(); ++rank) {
        sum += shared.counts[value][teams.thread_of(self.team, rank)];
      }
      shared.counts[value][teams.thread_of(self.team, 0)] = sum;
      if (teams.slices.value == 1) continue;
      std::byte* counts = slice_counts(job, pointers, teams.slices.value, self.line, self.slice);
      write(counts + value * sizeof(Broad), sum);
    }
  }

  NDPAD_DEVICE static void choose_digit(State& state, const Shared& shared, unsigned thread) {
    unsigned value = 0;
    NDPAD_ROLLED
    while (state.rank >= shared.counts[value][thread]) state.rank -= shared.counts[value++][thread];
    state.prefix = state.prefix << digit_bits | value;
  }

  NDPAD_DEVICE static void run(const Block& block, const Parameters& job, Pointers pointers,
                               Shared& shared) {
    const auto each_member = [&](auto work) {
      block.each([&](unsigned thread) {
        const Teams::Member self = job.teams.member(block.index(), thread);
        if (self.line < job.lines.count) work(thread, self);
      });
    };
    const bool compares =
        job.cells <= longest_compared && !job.merges && job.teams.slices.value == 1;
    each_member([&](unsigned /*thread*/, Teams::Member self) {
      if (self.rank != 0) return;
      State state{0, static_cast<Broad>(job.rank)};
      if (job.first_digit > 0) state = read<State>(pointers.scratch + self.line * selection_bytes);
      if (compares) state.prefix = by_comparing(job, pointers.source + job.lines.offset(self.line));
      shared.states[self.team] = state;
    });
    NDPAD_ROLLED
    for (int digit = job.first_digit; digit < job.end_digit && !compares; ++digit) {
      each_member([&](unsigned thread, Teams::Member self) {
        count(job, pointers, shared, thread, self, digit);
      });
      each_member(
          [&](unsigned /*thread*/, Teams::Member self) { total(job, pointers, shared, self); });
      if (job.teams.slices.value > 1) return;
      each_member([&](unsigned thread, Teams::Member self) {
        if (self.rank == 0) choose_digit(shared.states[self.team], shared, thread);
      });
    }
    each_member([&](unsigned /*thread*/, Teams::Member self) {
      if (self.rank != 0) return;
      const State& state = shared.states[self.team];
      if (job.end_digit < job.digits)
        return write(pointers.scratch + self.line * selection_bytes, state);
      const auto result = Order::result(state.prefix, job.digits);
      write(pointers.target + self.line * sizeof(result), result);
    });
  }
};

}  // namespace

Entry<StatisticParameters> select_entry(DType dtype) {
  Entry<StatisticParameters> found;
  visit_device_number(dtype,
                      [&]<class T>(std::type_identity<T>) { found = entry<Select<ByValue<T>>>(); });
  return found;
}

Entry<StatisticParameters> select_cell_entry(DType dtype) {
  Entry<StatisticParameters> found;
  visit_float(dtype,
              [&]<class T>(std::type_identity<T>) { found = entry<Select<ByValueAndCell<T>>>(); });
  return found;
}

}  // namespace ndpad::cuda
