#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "cpu/compute/border_lines.hpp"
#include "cpu/compute/vectorized.hpp"
#include "rules/formulas.hpp"

namespace ndpad::cpu {
namespace {

// The time that a computed cell takes, in bytes that could be copied meanwhile.
constexpr std::int64_t cell_cost = 16;

// The bits of ramp.value(). Small integers get there in fewer steps.
template <class T, class Work>
T value_of(const Ramp<T, Work>& ramp, Work along, Work slope) {
  if constexpr (Integer<T> && (sizeof(T) < 4 || std::is_same_v<T, std::int32_t>)) {
    const double exact = Ramp<double, double>{ramp.end, ramp.width}.value(along, slope);
    return static_cast<T>(static_cast<std::int32_t>(std::floor(exact)));
  } else {
    return ramp.value(along, slope);
  }
}

// Cell 0 of `edges` is the edge of each line. Unless the ramp knows of a flat line, which changes
// how all round, this sets `flat` if there is one.
template <class T, class Work>
void find_slopes(const Ramp<T, Work>& given, const Lines& edges, Work* __restrict slopes,
                 bool* flat) {
  const Ramp<T, Work> ramp = given;
  for_each_line<sizeof(T)>(edges, [&](std::int64_t line, const std::byte* edge) {
    slopes[line] = ramp.rise(load<T>(edge));
  });
  if (ramp.any_flat) return;
  std::conditional_t<sizeof(Work) < 8, int, std::int64_t> zeros = 0;
  for (std::int64_t line = 0, count = edges.count; line < count; ++line) {
    slopes[line] = divide(slopes[line], ramp.width);
    zeros |= slopes[line] == Work{} ? 1 : 0;
  }
  *flat = zeros != 0;
}

// For a few contiguous cells on each line: a vector of `lanes` of them, and the last overlaps.
template <std::int64_t lanes, class T, class Work>
void write_thin(const Ramp<T, Work>& ramp, const Work* along, const Work* __restrict slopes,
                const Lines lines, std::int64_t cells) {
  for (std::int64_t done = 0; done < cells; done += lanes) {
    const std::int64_t first = std::min(done, cells - lanes);
    std::array<Work, lanes> own;
    std::copy_n(along + first, lanes, own.begin());
    for (std::int64_t line = 0; line < lines.count; ++line) {
      std::array<T, lanes> values;
#pragma GCC unroll 1
      for (std::int64_t i = 0; i < lanes; ++i) values[i] = ramp.value(own[i], slopes[line]);
      std::memcpy(lines.from(first).first + line * lines.stride, &values, sizeof(values));
    }
  }
}

constexpr std::int64_t cells_at_once = 256;

template <class T, class Work>
using Writer = void (*)(const Ramp<T, Work>&, const Work*, const Work*, const Lines&, std::int64_t);

template <class T, class Work>
void write_cells(const Ramp<T, Work>& given, const Work* __restrict along,
                 const Work* __restrict slopes, const Lines& lines, std::int64_t cells) {
  const Ramp<T, Work> ramp = given;
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    if (lines.step == sizeof(T) && cells > 1 && cells < 24) {
      if (cells < 4) return write_thin<2>(ramp, along, slopes, lines, cells);
      return write_thin<4>(ramp, along, slopes, lines, cells);
    }
  }
  std::byte* const target = lines.first;
  if constexpr (std::is_same_v<T, std::int64_t>) {
    // Vectors cannot convert to 64-bit integers, but adding this leaves one in the low bits.
    constexpr double shift = 0x1.8p52;
    const double steepest = 0x1p49 / static_cast<double>(ramp.width);
    std::int64_t is_large = std::abs(ramp.end) < 0x1p49 ? 0 : 1;
    for (std::int64_t i = 0; i < lines.count; ++i)
      is_large |= std::abs(slopes[i]) < steepest ? 0 : 1;
    if (is_large == 0) {
      const Ramp<double, double> exact{ramp.end, ramp.width};
      for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
        const double shifted = std::floor(exact.value(along[cell], slopes[line])) + shift;
        store(target + line * stride + cell * step,
              std::bit_cast<T>(shifted) - std::bit_cast<T>(shift));
      });
      return;
    }
  }
  for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
    store(target + line * stride + cell * step, value_of(ramp, along[cell], slopes[line]));
  });
}

#ifdef __x86_64__
// Writes `count` cells, at least 8, of factors[i] * factor + end. Compilers do not use the
// processor's conversion to float16, which takes a tenth of the steps of narrow().
[[gnu::target("avx2,f16c")]] inline void write_halves(std::byte* target, const double* factors,
                                                      double factor, double end,
                                                      std::int64_t count) {
  // Rounding to odd, in the bits that a float lacks, leaves the last rounding as the only one.
  const __m256i extra = _mm256_set1_epi64x((1 << 29) - 1);
  for (std::int64_t done = 0; done < count; done += 8) {
    const std::int64_t first = std::min(done, count - 8);
    __m128 odd[2];  // NOLINT(modernize-avoid-c-arrays): std::array would drop its alignment.
    for (std::int64_t i = 0; i < 2; ++i) {
      const __m256i bits =
          _mm256_castpd_si256(_mm256_loadu_pd(factors + first + 4 * i) * factor + end);
      odd[i] = _mm256_cvtpd_ps(_mm256_castsi256_pd((bits | ((bits & extra) + extra)) & ~extra));
    }
    const __m128i halves =
        _mm256_cvtps_ph(_mm256_set_m128(odd[1], odd[0]), _MM_FROUND_TO_NEAREST_INT);
    // Clears the payload of a NaN, as narrow() does.
    const __m128i tamed =
        _mm_min_epu16(_mm_min_epi16(halves, _mm_set1_epi16(0x7e00)), _mm_set1_epi16(-0x200));
    std::memcpy(target + 2 * first, &tamed, sizeof(tamed));
  }
}

[[gnu::target("avx2,f16c")]] void write_float16(const Ramp<float16, double>& ramp,
                                                const double* along, const double* slopes,
                                                const Lines& lines, std::int64_t cells) {
  if (lines.stride == 2 && lines.count >= 8) {
    for (std::int64_t cell = 0; cell < cells; ++cell) {
      write_halves(lines.from(cell).first, slopes, along[cell], ramp.end, lines.count);
    }
  } else if (lines.step == 2 && cells >= 8) {
    for (std::int64_t line = 0; line < lines.count; ++line) {
      write_halves(lines.first + line * lines.stride, along, slopes[line], ramp.end, cells);
    }
  } else {
    vectorized<float16, write_cells<float16, double>>(Isa::avx2)(ramp, along, slopes, lines, cells);
  }
}
#endif

template <class T, class Work>
Writer<T, Work> find_writer(Isa isa) {
#ifdef __x86_64__
  if constexpr (std::is_same_v<T, float16> && std::is_same_v<Work, double>) {
    if (isa <= Isa::avx2) return write_float16;
  }
#endif
  return vectorized<T, write_cells<T, Work>>(isa);
}

// Cell i is at distance `first + i * direction` from the rim.
template <class T, class Work>
void find_along(const Ramp<T, Work>& given, std::int64_t first, std::int64_t direction,
                std::int64_t cells, Work* __restrict along) {
  const Ramp<T, Work> ramp = given;
  if constexpr (std::is_same_v<Work, double>) {
    // Vectors can convert only 32-bit integers.
    if (ramp.width <= INT32_MAX) {
      const auto step = static_cast<std::int32_t>(direction);
      auto distance = static_cast<std::int32_t>(first);
      for (std::int64_t i = 0; i < cells; ++i, distance += step) along[i] = distance;
      if (!ramp.any_flat) return;
      for (std::int64_t i = 0; i < cells; ++i) along[i] = divide(along[i], ramp.width);
      return;
    }
  }
  for (std::int64_t i = 0; i < cells; ++i) along[i] = ramp.along(first + i * direction);
}

template <class T, class Work>
void write(const BorderJob& job, const ComputedBorder& border, bool is_flat) {
  const std::int64_t edge = border.is_before ? 0 : job.pass.along.size - 1;
  const BorderWork work{job, border, 1, cell_cost};
  // The first round ends early if it meets a flat line, and the second then writes everything.
  for (const bool any_flat : {is_flat, true}) {
    const Ramp<T, Work> ramp{load<Work>(border.side.value.bytes()), border.side.width, any_flat};
    const bool is_written = for_each_batch(work, [&](const BorderLines& batch, bool& stops) {
      const Lines& lines = batch.lines;
      Uninitialized<Work, most_lines(sizeof(T))> slopes;
      bool flat = false;
      vectorized<T, find_slopes<T, Work>>(job.isa)(ramp, lines.from(edge), &slopes[0], &flat);
      stops = flat && !any_flat;
      if (stops) return;
      batch.write([&](std::byte* target, std::int64_t first, std::int64_t cells) {
        Uninitialized<Work, cells_at_once> along;
        for (std::int64_t cell = first; cell < first + cells; cell += cells_at_once) {
          const std::int64_t count = std::min(cells_at_once, first + cells - cell);
          vectorized<T, find_along<T, Work>>(job.isa)(
              ramp, border.beyond() + (border.is_before ? cell : border.count - 1 - cell),
              border.is_before ? 1 : -1, count, &along[0]);
          const Lines targets{target + (cell - first) * lines.step, lines.step, lines.count,
                              lines.stride};
          find_writer<T, Work>(job.isa)(ramp, &along[0], &slopes[0], targets, count);
        }
      });
    });
    if (is_written) return;
  }
}

template <class T, class Work>
bool search(const BorderJob& job, const ComputedBorder& border) {
  const Ramp<T, Work> ramp{load<Work>(border.side.value.bytes()), border.side.width};
  std::atomic<bool> found = false;
  Batches(job.pass, sizeof(T), cell_cost)
      .for_each(job.output, [&](const Lines& lines, int /*worker*/) {
        if (found.load(std::memory_order_relaxed)) return;
        Uninitialized<Work, most_lines(sizeof(T))> slopes;
        bool flat = false;
        vectorized<T, find_slopes<T, Work>>(job.isa)(ramp, lines, &slopes[0], &flat);
        if (flat) found.store(true, std::memory_order_relaxed);
      });
  return found.load();
}

// Calls visit<T, Work>().
template <class Visitor>
void visit_types(DType dtype, const ComputedBorder& border, Visitor visit) {
  visit_number(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::is_integral_v<T>) {
      if (border.side.value.dtype() == dtype) return visit.template operator()<T, T>();
    }
    return visit.template operator()<T, Wide<T>>();
  });
}

}  // namespace

void write_ramp(const BorderJob& job, const ComputedBorder& border, bool is_flat) {
  visit_types(job.dtype, border,
              [&]<class T, class Work>() { write<T, Work>(job, border, is_flat); });
}

bool has_flat_line(const BorderJob& job, const ComputedBorder& border) {
  bool found = false;
  visit_types(job.dtype, border,
              [&]<class T, class Work>() { found = search<T, Work>(job, border); });
  return found;
}

}  // namespace ndpad::cpu
