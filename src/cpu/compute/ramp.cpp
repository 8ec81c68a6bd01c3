#include <atomic>

#include "cpu/compute/borders.hpp"
#include "cpu/compute/lines.hpp"
#include "cpu/compute/vectorized.hpp"
#include "rules/formulas.hpp"

namespace ndpad::cpu {
namespace {

// The time that a computed cell takes, in bytes that could be copied meanwhile.
constexpr std::int64_t cell_cost = 16;

// Cell 0 of `edges` is the edge of each line. Sets `flat` if any line is flat, which changes how
// all round.
template <class T, class Work>
void find_slopes(const Ramp<T, Work>& given, const Lines& edges, Work* __restrict slopes,
                 bool* flat) {
  const Ramp<T, Work> ramp = given;
  int zeros = 0;
  for_each_line<sizeof(T)>(edges, [&](std::int64_t line, const std::byte* edge) {
    slopes[line] = ramp.slope(load<T>(edge));
    zeros |= slopes[line] == Work{} ? 1 : 0;
  });
  *flat = zeros != 0;
}

// Cell i of `lines` is at distance `first + i * direction` from the rim.
template <class T, class Work>
void write_cells(const Ramp<T, Work>& given, const Work* __restrict slopes, const Lines& lines,
                 std::int64_t cells, std::int64_t first, std::int64_t direction) {
  const Ramp<T, Work> ramp = given;
  constexpr std::int64_t at_once = 256;
  Uninitialized<Work, at_once> along;
  for (std::int64_t done = 0; done < cells; done += at_once) {
    const std::int64_t count = std::min(at_once, cells - done);
    for (std::int64_t i = 0; i < count; ++i) along[i] = ramp.along(first + (done + i) * direction);
    std::byte* const target = lines.from(done).first;
    for_each_cell<sizeof(T)>(
        lines, count, [=, &along](auto line, auto cell, auto stride, auto step) {
          store(target + line * stride + cell * step, ramp.value(along[cell], slopes[line]));
        });
  }
}

template <class T, class Work>
void write(const BorderJob& job, const ComputedBorder& border, bool is_flat) {
  const BorderPass& pass = job.pass;
  const std::int64_t edge = border.is_before ? 0 : pass.along.size - 1;
  const Batches batches(pass, sizeof(T), (border.count + 1) * cell_cost);
  // The first round ends early if it meets a flat line, and the second then writes everything.
  for (const bool any_flat : {is_flat, true}) {
    const Ramp<T, Work> ramp{load<Work>(border.side.value.bytes()), border.side.width, any_flat};
    std::atomic<bool> is_void = false;
    batches.for_each(job.output, [&](const Lines& lines, int /*worker*/) {
      if (is_void.load(std::memory_order_relaxed)) return;
      Uninitialized<Work, most_lines(sizeof(T))> slopes;
      bool flat = false;
      vectorized<T, find_slopes<T, Work>>(job.isa)(ramp, lines.from(edge), &slopes[0], &flat);
      if (flat && !any_flat) return is_void.store(true, std::memory_order_relaxed);
      for_each_stretch(border.count, lines.count * cell_cost, [&](auto first, auto cells) {
        vectorized<T, write_cells<T, Work>>(job.isa)(
            ramp, &slopes[0], lines.from(border_start(pass, border) + first), cells,
            border.beyond() + (border.is_before ? first : border.count - 1 - first),
            border.is_before ? 1 : -1);
      });
    });
    if (!is_void.load()) return;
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
