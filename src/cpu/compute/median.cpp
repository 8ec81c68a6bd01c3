#include "cpu/compute/median.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "cpu/compute/long_median.hpp"
#include "cpu/compute/vectorized.hpp"
#include "cpu/interrupts.hpp"
#include "rules/statistics.hpp"

namespace ndpad::cpu {
namespace {

// Sorting and partitioning mispredict half their branches on real data. Nothing here branches on a
// single key: short lines go through a sorting network, many at once, and long ones are narrowed
// down by counting.
template <class T>
struct Selector {
  using Largest = RankedExtreme<T, true>;  // Its keys put NaN above everything else.
  using Ranks = Ranking<T>;
  using Key = typename Ranks::Key;
  static constexpr std::int64_t size = sizeof(T);
  static constexpr std::int64_t lanes = 64 / size;
  static constexpr std::int64_t longest_network = 256;

  struct Middle {
    Key lower;
    Key upper;
  };

  static Key key_at(const std::byte* cell) { return Largest::lift(load<T>(cell)); }

  static T finish(Middle middle, Key largest, std::int64_t cells) {
    const T top = Largest::finish(largest, cells);
    if (is_nan(top)) return top;
    return median_of(Ranks::value(middle.lower), Ranks::value(middle.upper), cells % 2 == 0);
  }

  static void order(Key* __restrict low, Key* __restrict high) {
#pragma GCC unroll 1
    for (std::int64_t i = 0; i < lanes; ++i) {
      const Key a = low[i];
      const Key b = high[i];
      low[i] = a < b ? a : b;
      high[i] = a < b ? b : a;
    }
  }

  // Batcher's merge exchange (Knuth, algorithm 5.2.2M), on `cells` rows of `lanes` keys.
  static void sort_rows(Key* rows, std::int64_t cells) {
    const auto top =
        static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(cells)) / 2);
    for (std::int64_t p = top; p > 0; p /= 2) {
      for (std::int64_t q = top, r = 0, d = p; q >= p; d = q - p, q /= 2, r = p) {
        for (std::int64_t i = r; i + d < cells; i = (((i | p) + 1) & ~p) | r) {
          order(rows + i * lanes, rows + (i + d) * lanes);
        }
      }
    }
  }

  static void by_network(Lines lines, std::int64_t cells, std::byte* results, Key* rows) {
    for (std::int64_t cell = 0; cell < cells; ++cell) {
      const std::byte* source = lines.from(cell).first;
      Key* __restrict row = rows + cell * lanes;
      if (lines.stride == size && lines.count == lanes) {
        for (std::int64_t i = 0; i < lanes; ++i) row[i] = key_at(source + i * size);
      } else {
        std::fill_n(row, lanes, Key{});
        for (std::int64_t i = 0; i < lines.count; ++i) row[i] = key_at(source + i * lines.stride);
      }
    }
    sort_rows(rows, cells);
    for (std::int64_t i = 0; i < lines.count; ++i) {
      const Middle middle{rows[(cells - 1) / 2 * lanes + i], rows[cells / 2 * lanes + i]};
      store(results + i * size, finish(middle, rows[(cells - 1) * lanes + i], cells));
    }
  }

  // Uses counters as narrow as the keys, so that one vector of them counts a vector of keys.
  static std::int64_t count_below(const Key* keys, std::int64_t count, Key bound) {
    using Counter = std::make_unsigned_t<Key>;
    constexpr std::int64_t at_once = size == 1 ? 192 : 1 << 15;
    std::int64_t total = 0;
    for (std::int64_t first = 0; first < count; first += at_once) {
      Counter below = 0;
      const std::int64_t end = std::min(first + at_once, count);
      for (std::int64_t i = first; i < end; ++i) below += keys[i] < bound ? 1 : 0;
      total += static_cast<std::int64_t>(below);
    }
    return total;
  }

  // The largest key below `bound`, and the smallest that is not.
  static Middle around(const Key* keys, std::int64_t count, Key bound, Key low, Key high) {
    Middle middle{low, high};
    for (std::int64_t i = 0; i < count; ++i) {
      const Key below = keys[i] < bound ? keys[i] : low;
      const Key above = keys[i] < bound ? high : keys[i];
      middle.lower = middle.lower < below ? below : middle.lower;
      middle.upper = above < middle.upper ? above : middle.upper;
    }
    return middle;
  }

  // Drops the keys outside [low, high].
  static std::int64_t keep_between(Key* keys, std::int64_t count, Key low, Key high) {
    using Unsigned = std::make_unsigned_t<Key>;
    const auto above_low = [low](Key key) {
      return static_cast<Unsigned>(static_cast<Unsigned>(key) - static_cast<Unsigned>(low));
    };
    std::int64_t kept = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const Key key = keys[i];
      keys[kept] = key;
      kept += above_low(key) <= above_low(high) ? 1 : 0;
    }
    return kept;
  }

  // Two bounds that are very likely just below and just above the median, from a sample.
  static std::array<Key, 2> bracket(const Key* keys, std::int64_t count) {
    constexpr std::int64_t samples = 1024;
    constexpr std::int64_t margin = 40;  // 2.5 standard deviations of the median's place in it.
    std::array<Key, samples> sample;
    for (std::int64_t i = 0; i < samples; ++i) sample[i] = keys[i * count / samples];
    const auto place = [&](std::int64_t rank) {
      std::nth_element(sample.begin(), sample.begin() + rank, sample.end());
      return sample[rank];
    };
    return {place(samples / 2 - margin), place(samples / 2 + margin)};
  }

  // The keys of sorted places `rank - 1` and `rank`, for keys in [low, high] and a rank above 0.
  // Each round halves the range that holds both, until a bound falls between them.
  static Middle by_counting(Key* keys, std::int64_t count, std::int64_t rank, Key low, Key high) {
    std::int64_t under = 0;  // How many keys are below `low`, and how many up to `high`.
    std::int64_t upto = count;
    const auto guesses = size > 1 && count >= 1 << 15 ? bracket(keys, count) : std::array{low, low};
    while (low < high) {
      Key bound = std::midpoint(high, low);
      for (const Key guess : guesses) bound = low < guess && guess <= high ? guess : bound;
      const std::int64_t below = count_below(keys, count, bound);
      if (below == rank) return around(keys, count, bound, low, high);
      if (below < rank) {
        low = bound;
        under = below;
      } else {
        high = static_cast<Key>(bound - 1);
        upto = below;
      }
      if (size > 2 && count > 256 && upto - under < count / 8) {
        upto = count = keep_between(keys, count, low, high);
        rank -= std::exchange(under, 0);
      }
    }
    return {low, low};
  }

  static T of_keys(Key* keys, std::int64_t cells) {
    Key largest = keys[0];
    for (std::int64_t i = 0; i < cells; ++i) largest = Largest::combine(largest, keys[i]);
    if (cells == 1 || is_nan(Largest::finish(largest, cells))) {
      return finish({largest, largest}, largest, cells);
    }
    if constexpr (std::is_integral_v<Key>) {
      Key smallest = largest;
      for (std::int64_t i = 0; i < cells; ++i) smallest = keys[i] < smallest ? keys[i] : smallest;
      return finish(by_counting(keys, cells, cells / 2, smallest, largest), largest, cells);
    } else {
      Key* upper = keys + cells / 2;
      std::nth_element(keys, upper, keys + cells, Ranks::less);
      return finish({*std::max_element(keys, upper, Ranks::less), *upper}, largest, cells);
    }
  }

  // Gathers the lines together, so that each cache line of the input is loaded once.
  static void by_line(Lines lines, std::int64_t cells, std::byte* results, Key* __restrict keys) {
    if (lines.step == size) {
      for (std::int64_t i = 0; i < lines.count; ++i) {
        const std::byte* line = lines.first + i * lines.stride;
        for (std::int64_t cell = 0; cell < cells; ++cell) keys[cell] = key_at(line + cell * size);
        store(results + i * size, of_keys(keys, cells));
      }
      return;
    }
    for (std::int64_t cell = 0; cell < cells; ++cell) {
      const std::byte* source = lines.from(cell).first;
      for (std::int64_t i = 0; i < lines.count; ++i) {
        keys[i * cells + cell] = key_at(source + i * lines.stride);
      }
    }
    for (std::int64_t i = 0; i < lines.count; ++i) {
      store(results + i * size, of_keys(keys + i * cells, cells));
    }
  }

  static T of_long_line(const std::byte* line, std::int64_t step, std::int64_t cells,
                        std::byte* scratch) {
    std::array<T, 3> found{};
    find_middle(dtype_of<T>(), {line, step, cells}, {scratch, most_median_bytes},
                reinterpret_cast<std::byte*>(found.data()));
    return is_nan(found[0]) ? found[0] : median_of(found[1], found[2], cells % 2 == 0);
  }

  static void medians(Lines lines, std::int64_t cells, std::byte* results, std::byte* scratch) {
    if (cells * size > most_median_bytes) {
      for (std::int64_t i = 0; i < lines.count; ++i) {
        store(results + i * size,
              of_long_line(lines.first + i * lines.stride, lines.step, cells, scratch));
      }
      return;
    }
    const std::int64_t fitting = median_scratch_bytes(cells, size) / (cells * size);
    const std::int64_t group = std::min(lanes, fitting);
    // Long lines ask interrupted() for each group, and short ones once for all groups.
    const std::int64_t asking = cells > longest_network ? group : lines.count;
    for (std::int64_t done = 0; done < lines.count; done += group) {
      if ((done == 0 || asking == group) && interrupted(asking * cells * size)) {
        // The caller still writes the results to the border, which must not be stray bytes of its
        // stack.
        std::fill(results + done * size, results + lines.count * size, std::byte{});
        return;
      }
      const Lines some{lines.first + done * lines.stride, lines.step,
                       std::min(group, lines.count - done), lines.stride};
      Key* keys = reinterpret_cast<Key*>(scratch);
      if constexpr (std::is_integral_v<Key>) {
        if (cells <= 16 || (cells <= longest_network && some.count * 4 >= lanes)) {
          by_network(some, cells, results + done * size, keys);
          continue;
        }
      }
      by_line(some, cells, results + done * size, keys);
    }
  }
};

}  // namespace

Median find_median(Isa isa, DType dtype) {
  Median found = nullptr;
  visit_number(dtype, [&]<class T>(std::type_identity<T>) {
    found = Selector<T>::medians;
    if constexpr (!is_complex<T>) found = vectorized<T, Selector<T>::medians>(isa);
  });
  return found;
}

}  // namespace ndpad::cpu
