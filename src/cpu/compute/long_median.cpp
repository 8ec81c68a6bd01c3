#include "cpu/compute/long_median.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "cpu/compute/vectorized.hpp"
#include "cpu/interrupts.hpp"
#include "rules/statistics.hpp"

namespace ndpad::cpu {
namespace {

// Takes two bounds from a sample, and reads the line to count the keys around them and to keep
// those in between. If they are too many, what is kept is the next sample.
template <class T>
class MiddleFinder {
  using Largest = RankedExtreme<T, true>;  // Its keys put NaN above everything else.
  using Ranks = Ranking<T>;
  using Key = typename Ranks::Key;
  // Counters are narrow, so that counting a vector of keys takes few vectors of counters.
  using Counter = std::conditional_t<sizeof(Key) <= 2, std::int16_t, int>;
  static constexpr int group = 32;

 public:
  MiddleFinder(const LineReader& read, std::span<std::byte> scratch)
      : read_(read),
        kept_(reinterpret_cast<Key*>(scratch.data())),
        room_(static_cast<std::int64_t>(scratch.size() / sizeof(Key))) {}

  std::int64_t find(std::byte* found) {
    std::int64_t cells = 0;
    Key smallest{};
    Key largest{};
    // A prime gap keeps the sample from following a period of the data.
    for_each_batch(251, [&](Key* keys, int count) {
      if (cells == 0) smallest = largest = keys[0];
      vectorized<T, widen_range>(isa_)(keys, count, &smallest, &largest);
      cells += count;
      return count;
    });
    if (cells == 0) return 0;
    std::array<T, 3> values{};
    values.fill(Largest::finish(largest, cells));
    if (!is_nan(values[0])) {
      narrow_down(0.5);
      values = {Ranks::value(smallest), Ranks::value(at((cells - 1) / 2, smallest, largest)),
                Ranks::value(at(cells / 2, smallest, largest))};
    }
    std::memcpy(found, values.data(), sizeof(values));
    return cells;
  }

 private:
  // How many keys are below each of two bounds, and how many are not above it.
  struct Tally {
    std::int64_t below_low;
    std::int64_t up_to_low;
    std::int64_t below_high;
    std::int64_t up_to_high;

    [[nodiscard]] std::int64_t between() const { return below_high - up_to_low; }
  };

  static void gather(const std::byte* first, std::int64_t step, int count, Key* __restrict keys) {
    if (step == sizeof(T)) {
      for (int i = 0; i < count; ++i) keys[i] = Largest::lift(load<T>(first + i * sizeof(T)));
    } else {
      for (int i = 0; i < count; ++i) keys[i] = Largest::lift(load<T>(first + i * step));
    }
  }

  static void widen_range(const Key* keys, int count, Key* smallest, Key* largest) {
    Key least = *smallest;
    Key most = *largest;
    for (int i = 0; i < count; ++i) {
      least = Ranks::less(keys[i], least) ? keys[i] : least;
      most = Largest::combine(most, keys[i]);
    }
    *smallest = least;
    *largest = most;
  }

  static void add_to_tally(const Key* keys, int count, Key low, Key high, Tally* tally) {
    std::array<Counter, 4> counts{};
    for (int i = 0; i < count; ++i) {
      counts[0] += Ranks::less(keys[i], low) ? 1 : 0;
      counts[1] += Ranks::less(low, keys[i]) ? 1 : 0;
      counts[2] += Ranks::less(keys[i], high) ? 1 : 0;
      counts[3] += Ranks::less(high, keys[i]) ? 1 : 0;
    }
    tally->below_low += counts[0];
    tally->up_to_low += count - counts[1];
    tally->below_high += counts[2];
    tally->up_to_high += count - counts[3];
  }

  // Few keys pass, so most groups are dismissed whole.
  static void keep_between(Key* keys, int count, Key low, Key high, int* passed) {
    const auto passes = [=](Key key) {
      if constexpr (std::is_integral_v<Key>) {
        return (low < key) & (key < high);
      } else {
        return Ranks::less(low, key) && Ranks::less(key, high);
      }
    };
    int kept = 0;
    for (int first = 0; first < count; first += group) {
      Counter hits = 0;
#pragma GCC unroll 1
      for (int i = 0; i < group; ++i) hits += passes(keys[first + i]) ? 1 : 0;
      for (int i = first; hits != 0 && i < std::min(first + group, count); ++i) {
        const Key key = keys[i];
        keys[kept] = key;
        kept += passes(key) ? 1 : 0;
      }
    }
    *passed = kept;
  }

  // Keeps every `gap`-th of the keys that `filter` moves to the front of a batch, or fewer.
  template <class Filter>
  void for_each_batch(std::int64_t gap, Filter filter) {
    constexpr std::int64_t batch = std::int64_t{32} * group;
    std::array<Key, batch> keys{};
    std::int64_t next = 0;
    count_ = 0;
    read_([&](const std::byte* first, std::int64_t step, std::int64_t cells) {
      for (; cells > 0; cells -= batch, first += batch * step) {
        const auto count = static_cast<int>(std::min(cells, batch));
        vectorized<T, gather>(isa_)(first, step, count, keys.data());
        const std::int64_t passed = filter(keys.data(), count);
        for (; next < passed; next += gap) {
          if (count_ == room_) {
            count_ /= 2;
            gap *= 2;
            for (std::int64_t i = 0; i < count_; ++i) kept_[i] = kept_[2 * i];
          }
          kept_[count_++] = keys[next];
        }
        next -= passed;
      }
    });
  }

  void read_between(Key low, Key high) {
    low_ = low;
    high_ = high;
    tally_ = {};
    for_each_batch(1, [&](Key* keys, int count) {
      int passed = 0;
      vectorized<T, add_to_tally>(isa_)(keys, count, low, high, &tally_);
      vectorized<T, keep_between>(isa_)(keys, count, low, high, &passed);
      return passed;
    });
  }

  Key kept_at(std::int64_t rank) {
    Key* const place = kept_ + std::clamp<std::int64_t>(rank, 0, count_ - 1);
    std::nth_element(kept_, place, kept_ + count_, Ranks::less);
    return *place;
  }

  // Moves the bounds to four standard deviations either side of this fraction of the sample.
  void narrow_down(double fraction) {
    const double place = fraction * static_cast<double>(count_);
    const double margin = 2 * std::sqrt(static_cast<double>(count_));
    const Key low = kept_at(static_cast<std::int64_t>(place - margin));
    read_between(low, kept_at(static_cast<std::int64_t>(place + margin)));
  }

  // The key at a sorted place, which is known to be in [least, most].
  Key at(std::int64_t rank, Key least, Key most) {
    for (int misses = 0; misses < 2;) {
      const std::int64_t between = tally_.between();
      if (rank < tally_.below_low || rank >= tally_.up_to_high) {
        rank < tally_.below_low ? read_between(least, low_) : read_between(high_, most);
        ++misses;
      } else if (rank < tally_.up_to_low || rank >= tally_.below_high) {
        return rank < tally_.up_to_low ? low_ : high_;
      } else if (count_ == between) {
        return kept_at(rank - tally_.up_to_low);
      } else {
        least = low_;
        most = high_;
        misses = 0;
        narrow_down(static_cast<double>(rank - tally_.up_to_low) / static_cast<double>(between));
      }
    }
    return low_;  // Only if another thread or process is writing to the line.
  }

  const LineReader& read_;
  Key* kept_;
  std::int64_t room_;
  std::int64_t count_ = 0;
  Key low_{};
  Key high_{};
  Tally tally_{};
  Isa isa_ = current_isa();
};

}  // namespace

std::int64_t find_middle(DType dtype, const LineReader& read, std::span<std::byte> scratch,
                         std::byte* found) {
  std::int64_t cells = 0;
  visit_number(dtype, [&]<class T>(std::type_identity<T>) {
    cells = MiddleFinder<T>(read, scratch).find(found);
  });
  return cells;
}

std::int64_t find_middle(DType dtype, StridedLine line, std::span<std::byte> scratch,
                         std::byte* found) {
  struct Dropped : std::exception {};
  const auto read = [&](const StretchVisitor& visit) {
    constexpr std::int64_t stretch = 1 << 18;
    for (std::int64_t done = 0; done < line.cells; done += stretch) {
      if (interrupted(stretch * dtype.size)) throw Dropped();
      visit(line.first + done * line.step, line.step, std::min(stretch, line.cells - done));
    }
  };
  try {
    return find_middle(dtype, read, scratch, found);
  } catch (const Dropped&) {
    return 0;
  }
}

}  // namespace ndpad::cpu
