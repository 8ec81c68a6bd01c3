#include "cpu/compute/reductions.hpp"

#include <array>

#include "cpu/highway.hpp"
#include "rules/statistics.hpp"

// Highway includes this file again for each instruction set. The compiler vectorises the loops.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/compute/reductions.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndpad::cpu::HWY_NAMESPACE {
namespace {

template <class Statistic>
struct Reducer {
  using T = typename Statistic::Value;
  using Partial = typename Statistic::Partial;
  static constexpr std::int64_t size = sizeof(T);
  // Sums are halved down to leaves, and a leaf is summed in 8 lanes. That bounds the error, and
  // is NumPy's order, which decides how the means of large 64-bit integers round.
  static constexpr std::int64_t leaf_cells = Statistic::any_order ? 1 << 16 : 128;

  static HWY_INLINE Partial lift(const std::byte* cell) { return Statistic::lift(load<T>(cell)); }

  static HWY_INLINE Partial leaf(const std::byte* line, std::int64_t step, std::int64_t cells) {
    Partial result = lift(line);
    std::int64_t done = 1;
    if (!Statistic::any_order && cells >= 8) {
      std::array<Partial, 8> lanes;
      for (std::int64_t i = 0; i < 8; ++i) lanes[i] = lift(line + i * step);
      for (done = 8; done + 8 <= cells; done += 8) {
#pragma GCC unroll 1
        for (std::int64_t i = 0; i < 8; ++i) {
          lanes[i] = Statistic::combine(lanes[i], lift(line + (done + i) * step));
        }
      }
      const auto pair = [&](int i) { return Statistic::combine(lanes[i], lanes[i + 1]); };
      result = Statistic::combine(Statistic::combine(pair(0), pair(2)),
                                  Statistic::combine(pair(4), pair(6)));
    }
    for (; done < cells; ++done) result = Statistic::combine(result, lift(line + done * step));
    return result;
  }

  static constexpr std::int64_t first_half(std::int64_t cells) { return cells / 16 * 8; }

  static Partial along(const std::byte* line, std::int64_t step, std::int64_t cells) {
    if (cells <= leaf_cells)
      return step == size ? leaf(line, size, cells) : leaf(line, step, cells);
    const std::int64_t half = first_half(cells);
    return Statistic::combine(along(line, step, half),
                              along(line + half * step, step, cells - half));
  }

  // The same tree as along(), with its top levels shared among threads.
  static Partial along_in_parallel(const std::byte* line, std::int64_t step, std::int64_t cells) {
    constexpr std::int64_t branches = 16;
    std::array<Partial, branches> partials;
    parallel_for({branches, workers_for(cells * size), cells * size},
                 [&](std::int64_t branch, int /*worker*/) {
                   std::int64_t first = 0;
                   std::int64_t count = cells;
                   for (std::int64_t bit = branches / 2; bit > 0; bit /= 2) {
                     const std::int64_t half = first_half(count);
                     first += (branch & bit) != 0 ? half : 0;
                     count = (branch & bit) != 0 ? count - half : half;
                   }
                   partials[branch] = along(line + first * step, step, count);
                 });
    for (std::int64_t count = branches / 2; count > 0; count /= 2) {
      for (std::int64_t i = 0; i < count; ++i) {
        partials[i] = Statistic::combine(partials[2 * i], partials[2 * i + 1]);
      }
    }
    return partials[0];
  }

  // Takes the same cell of every line at once. Two cells a round halve the traffic to `partials`.
  static HWY_INLINE void across(Lines lines, std::int64_t stride, std::int64_t cells,
                                Partial* HWY_RESTRICT partials) {
    const std::byte* row = lines.first;
    for (std::int64_t i = 0; i < lines.count; ++i) partials[i] = lift(row + i * stride);
    std::int64_t done = 1;
    for (; done + 2 <= cells; done += 2) {
      row = lines.first + done * lines.step;
      for (std::int64_t i = 0; i < lines.count; ++i) {
        partials[i] = Statistic::combine(Statistic::combine(partials[i], lift(row + i * stride)),
                                         lift(row + lines.step + i * stride));
      }
    }
    if (done == cells) return;
    row = lines.first + done * lines.step;
    for (std::int64_t i = 0; i < lines.count; ++i) {
      partials[i] = Statistic::combine(partials[i], lift(row + i * stride));
    }
  }

  static void reduce(Lines lines, std::int64_t cells, std::byte* results) {
    Uninitialized<Partial, most_lines> partials;
    // The order of a sum may follow the strides, but not the count, which follows the threads.
    if (lines.stride == size) {
      across(lines, size, cells, &partials[0]);
    } else if (cells < 8 || (lines.step != size && lines.stride != 0)) {
      across(lines, lines.stride, cells, &partials[0]);
    } else {
      const auto whole = cells >= (1 << 15) ? along_in_parallel : along;
      for (std::int64_t i = 0; i < lines.count; ++i) {
        partials[i] = whole(lines.first + i * lines.stride, lines.step, cells);
      }
    }
    for (std::int64_t i = 0; i < lines.count; ++i) {
      store(results + i * size, Statistic::finish(partials[i], cells));
    }
  }
};

Reduction find(DType dtype, Mode mode) {
  Reduction found = nullptr;
  visit_number(dtype, [&]<class T>(std::type_identity<T>) {
    if (mode == Mode::maximum) found = Reducer<Extreme<T, true>>::reduce;
    if (mode == Mode::minimum) found = Reducer<Extreme<T, false>>::reduce;
    if (mode == Mode::mean) found = Reducer<Mean<T>>::reduce;
  });
  return found;
}

}  // namespace
}  // namespace ndpad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndpad::cpu {

Reduction find_reduction(Isa isa, DType dtype, Mode mode) {
  static constexpr PerIsa<Reduction(DType, Mode)> table{NDPAD_PER_ISA(find)};
  return for_isa(table, isa)(dtype, mode);
}

}  // namespace ndpad::cpu
#endif
