#include "cpu/compute/reductions.hpp"

#include <array>
#include <utility>

#include "cpu/compute/vectorized.hpp"
#include "rules/statistics.hpp"

namespace ndpad::cpu {
namespace {

// The analyzer cannot see that a batch has lines and a line has cells, so that each partial result
// is written before it is read.
// NOLINTBEGIN(clang-analyzer-core.CallAndMessage,clang-analyzer-core.UndefinedBinaryOperatorResult)
template <class Statistic>
struct Reducer {
  using T = typename Statistic::Value;
  using Partial = typename Statistic::Partial;
  using Kernel = void (*)(Lines, std::int64_t, Partial*);
  static constexpr std::int64_t size = sizeof(T);

  // Sums of 8-byte numbers have no precision to spare, and keep NumPy's order.
  static constexpr bool reorders = size < 8 || (size == 8 && Statistic::is_extreme);

  static constexpr std::int64_t lines_at_once = most_lines(size);
  static constexpr std::int64_t pixels_at_once = 32;

  static Partial lift(const std::byte* cell) { return Statistic::lift(load<T>(cell)); }

  // Combines `count` cells, `step` apart, into as many partial results.
  [[gnu::always_inline]] static void absorb(Partial* __restrict partials, const std::byte* cells,
                                            std::int64_t step, std::int64_t count) {
#pragma GCC unroll 1
    for (std::int64_t i = 0; i < count; ++i) {
      partials[i] = Statistic::combine(partials[i], lift(cells + i * step));
    }
  }

  template <std::int64_t count>
  [[gnu::always_inline]] static Partial combine_halves(Partial* lanes) {
    if constexpr (count == 1) {
      return lanes[0];
    } else {
#pragma GCC unroll 1
      for (std::int64_t i = 0; i < count / 2; ++i) {
        lanes[i] = Statistic::combine(lanes[i], lanes[i + count / 2]);
      }
      return combine_halves<count / 2>(lanes);
    }
  }

  // An extreme may see a cell twice, so the last vectors overlap those before.
  template <std::int64_t count = std::max<std::int64_t>(128 / size, 4)>
  [[gnu::always_inline]] static Partial extreme(const std::byte* line, std::int64_t cells) {
    if constexpr (size == 1 && count == 128) {
      // Bytes may alias the lanes, which would keep those in memory.
      if (cells >= 256) {
        Partial result = lift(line);
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < cells; ++i)
          result = Statistic::combine(result, lift(line + i));
        return result;
      }
    }
    if constexpr (count > 1) {
      if (cells < count) return extreme<(count + 3) / 4>(line, cells);
    }
    std::array<Partial, count> lanes;
    for (std::int64_t i = 0; i < count; ++i) lanes[i] = lift(line + (cells - count + i) * size);
    for (std::int64_t done = 0; done + count < cells; done += count) {
      absorb_fixed<count>(lanes, line + done * size);
    }
    return combine_halves<count>(lanes.data());
  }

  // Whole vectors of a fixed size let the partial results stay in registers.
  template <std::int64_t count>
  [[gnu::always_inline]] static void absorb_fixed(std::array<Partial, count>& lanes,
                                                  const std::byte* cells) {
    constexpr std::int64_t at_once = std::clamp<std::int64_t>(32 / size, 1, count);
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < count; i += at_once)
      absorb(&lanes[i], cells + i * size, size, at_once);
  }

  // Sums are halved down to leaves, and a leaf is summed in 8 lanes. That bounds the error, and
  // is NumPy's order, which decides how the means of large 64-bit integers round.
  static constexpr std::int64_t leaf_cells = 128;
  static constexpr std::int64_t first_half(std::int64_t cells) { return cells / 16 * 8; }

  [[gnu::always_inline]] static Partial leaf_sum(const std::byte* line, std::int64_t cells) {
    if constexpr (Half<T>) {
      // Eight lanes of 16 bits are too few for the conversion to vectorise, so it goes first.
      std::array<float, leaf_cells> wide;
      for (std::int64_t i = 0; i < cells; ++i) wide[i] = widen(load<T>(line + i * size));
      return Reducer<Mean<float>>::leaf_sum(reinterpret_cast<std::byte*>(wide.data()), cells);
    }
    std::array<Partial, 8> lanes{};
    std::int64_t done = 0;
    for (; done + 8 <= cells; done += 8) absorb_fixed<8>(lanes, line + done * size);
    Partial sum = ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) +
                  ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]));
    for (; done < cells; ++done) sum += lift(line + done * size);
    return sum;
  }

  // A loop, because a recursive function could not be inlined into its AVX2 build.
  [[gnu::always_inline]] static Partial sum(const std::byte* line, std::int64_t cells) {
    Uninitialized<std::int64_t, 64> second_halves;  // 0 once it has been started.
    Uninitialized<Partial, 64> first_sums;
    for (std::int64_t depth = 0;;) {
      for (; cells > leaf_cells; cells = first_half(cells)) {
        second_halves[depth++] = cells - first_half(cells);
      }
      Partial total = leaf_sum(line, cells);
      line += cells * size;
      while (depth > 0 && second_halves[depth - 1] == 0) total = first_sums[--depth] + total;
      if (depth == 0) return total;
      first_sums[depth - 1] = total;
      cells = std::exchange(second_halves[depth - 1], 0);
    }
  }

  // Subtotals have 32 bits, since widening small integers to 64 takes twice the vectors.
  [[gnu::always_inline]] static Partial exact_sum(const std::byte* line, std::int64_t cells) {
    Partial total = 0;
    for (std::int64_t done = 0; done < cells;) {
      std::int32_t subtotal = 0;
      for (const auto end = std::min(done + (1 << 15), cells); done < end; ++done) {
        subtotal += load<T>(line + done * size);
      }
      total += subtotal;
    }
    return total;
  }

  // For lines whose cells are contiguous.
  static void along(Lines lines, std::int64_t cells, Partial* partials) {
    for (std::int64_t i = 0; i < lines.count; ++i) {
      if constexpr (Statistic::is_extreme) {
        partials[i] = extreme(lines.first + i * lines.stride, cells);
      } else if constexpr (std::is_integral_v<Partial>) {
        partials[i] = exact_sum(lines.first + i * lines.stride, cells);
      } else {
        partials[i] = sum(lines.first + i * lines.stride, cells);
      }
    }
  }

  // The same tree as in sum(), with its top levels shared among threads.
  static Partial along_in_parallel(Kernel kernel, std::byte* line, std::int64_t cells) {
    constexpr std::int64_t branches = 16;
    std::array<Partial, branches> partials;
    parallel_for({branches, workers_for(cells * size / reduction_penalty), cells * size},
                 [&](std::int64_t branch, int /*worker*/) {
                   std::int64_t first = 0;
                   std::int64_t count = cells;
                   for (std::int64_t bit = branches / 2; bit > 0; bit /= 2) {
                     const std::int64_t half = first_half(count);
                     first += (branch & bit) != 0 ? half : 0;
                     count = (branch & bit) != 0 ? count - half : half;
                   }
                   kernel({line + first * size, size, 1, 0}, count, &partials[branch]);
                 });
    for (std::int64_t count = branches / 2; count > 0; count /= 2) {
      for (std::int64_t i = 0; i < count; ++i) {
        partials[i] = Statistic::combine(partials[2 * i], partials[2 * i + 1]);
      }
    }
    return partials[0];
  }

  // Takes the same cell of every line at once. Four cells a round cut the traffic to `partials`.
  template <bool side_by_side>
  static void across(Lines lines, std::int64_t cells, Partial* __restrict partials) {
    const std::int64_t stride = side_by_side ? size : lines.stride;
    const std::byte* row = lines.first;
    for (std::int64_t i = 0; i < lines.count; ++i) partials[i] = lift(row + i * stride);
    for (row += lines.step; cells > 4; cells -= 4, row += 4 * lines.step) {
      for (std::int64_t i = 0; i < lines.count; ++i) {
        Partial partial = partials[i];
        for (int cell = 0; cell < 4; ++cell) {
          partial = Statistic::combine(partial, lift(row + cell * lines.step + i * stride));
        }
        partials[i] = partial;
      }
    }
    for (; cells > 1; --cells, row += lines.step) absorb(partials, row, stride, lines.count);
  }

  // Threads that each took some of the lines would share cache lines, so they take rows.
  static void across_in_parallel(Kernel kernel, Lines lines, std::int64_t cells,
                                 Partial* partials) {
    constexpr std::int64_t bands = 4;
    Uninitialized<Partial, reorders ? (bands - 1) * lines_at_once : 1> later;
    const std::int64_t bytes = cells * lines.count * size;
    parallel_for({bands, workers_for(bytes / reduction_penalty), bytes},
                 [&](auto band, int /*worker*/) {
                   const std::int64_t first = cells * band / bands;
                   kernel(lines.from(first), cells * (band + 1) / bands - first,
                          band == 0 ? partials : &later[(band - 1) * lines_at_once]);
                 });
    for (std::int64_t band = 0; band < bands - 1; ++band) {
      for (std::int64_t i = 0; i < lines.count; ++i) {
        partials[i] = Statistic::combine(partials[i], later[band * lines_at_once + i]);
      }
    }
  }

  // Too few channels to fill a vector, so each is first reduced as many interleaved lines.
  static void across_pixels(Kernel kernel, Lines lines, std::int64_t cells, Partial* partials) {
    const std::int64_t channels = lines.count;
    kernel({lines.first, pixels_at_once * lines.step, pixels_at_once * channels, size},
           cells / pixels_at_once, partials);
    for (std::int64_t half = pixels_at_once / 2 * channels; half >= channels; half /= 2) {
      for (std::int64_t i = 0; i < half; ++i)
        partials[i] = Statistic::combine(partials[i], partials[half + i]);
    }
    for (std::int64_t cell = cells - cells % pixels_at_once; cell < cells; ++cell) {
      absorb(partials, lines.from(cell).first, size, channels);
    }
  }

  static void finish(const Partial* __restrict partials, std::int64_t count, std::int64_t cells,
                     std::byte* results) {
    for (std::int64_t i = 0; i < count; ++i) {
      store(results + i * size, Statistic::finish(partials[i], cells));
    }
  }

  static void reduce(Isa isa, Lines lines, std::int64_t cells, std::byte* results) {
    Uninitialized<Partial, lines_at_once> partials;
    // The order of a sum may follow the strides, but not the count, which follows the threads.
    if (lines.stride == size) {
      const Kernel kernel = vectorized<T, across<true>>(isa);
      if (reorders && lines.are_channels(size) && cells >= 2 * pixels_at_once) {
        across_pixels(kernel, lines, cells, &partials[0]);
      } else if (reorders && cells >= 512) {
        across_in_parallel(kernel, lines, cells, &partials[0]);
      } else {
        kernel(lines, cells, &partials[0]);
      }
    } else if (lines.step != size || cells < 8) {
      across<false>(lines, cells, &partials[0]);
    } else if (const Kernel kernel = vectorized<T, along>(isa); cells < 1 << 15) {
      kernel(lines, cells, &partials[0]);
    } else {
      for (std::int64_t i = 0; i < lines.count; ++i) {
        partials[i] = along_in_parallel(kernel, lines.first + i * lines.stride, cells);
      }
    }
    vectorized<T, finish>(isa)(&partials[0], lines.count, cells, results);
  }
};
// NOLINTEND(clang-analyzer-core.CallAndMessage,clang-analyzer-core.UndefinedBinaryOperatorResult)

}  // namespace

Reduction find_reduction(DType dtype, Mode mode) {
  Reduction found = nullptr;
  visit_number(dtype, [&]<class T>(std::type_identity<T>) {
    if (mode == Mode::maximum) found = Reducer<Extreme<T, true>>::reduce;
    if (mode == Mode::minimum) found = Reducer<Extreme<T, false>>::reduce;
    if (mode == Mode::mean) found = Reducer<Mean<T>>::reduce;
  });
  return found;
}

}  // namespace ndpad::cpu
