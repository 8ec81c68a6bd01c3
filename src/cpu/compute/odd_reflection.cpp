#include "cpu/compute/borders.hpp"
#include "cpu/compute/lines.hpp"
#include "cpu/compute/vectorized.hpp"
#include "rules/formulas.hpp"
#include "rules/index_map.hpp"

namespace ndpad::cpu {
namespace {

// The time that a computed cell takes, in bytes that could be copied meanwhile.
constexpr std::int64_t cell_cost = 8;

// Writes `cells` cells from `start` on, all within `segment`.
template <class T>
void write_segment(Lines lines, std::int64_t size, Segment segment, std::int64_t start,
                   std::int64_t cells) {
  std::byte* const target = lines.from(start).first;
  const std::byte* const source = lines.from(segment.source).first;
  const std::byte* const first = lines.first;
  const std::byte* const last = lines.from(size - 1).first;
  if (segment.step == 0) {
    for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
      std::memcpy(target + line * stride + cell * step, source + line * stride, sizeof(T));
    });
  } else if (segment.lap == -1 || segment.lap == 1) {
    const std::byte* const pivot = segment.lap < 0 ? first : last;
    for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
      store(target + line * stride + cell * step,
            turned(load<T>(pivot + line * stride), load<T>(source + line * stride - cell * step)));
    });
  } else {
    for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
      const std::int64_t offset = line * stride;
      store(target + offset + cell * step,
            far_odd_image(load<T>(first + offset), load<T>(last + offset),
                          load<T>(source + offset + cell * segment.step * step), segment.lap));
    });
  }
}

}  // namespace

void write_odd_reflection(const BorderJob& job, const ComputedBorder& border) {
  void (*write)(Lines, std::int64_t, Segment, std::int64_t, std::int64_t) = nullptr;
  visit_number(job.dtype, [&]<class T>(std::type_identity<T>) {
    write = vectorized<T, write_segment<T>>(job.isa);
  });

  const std::int64_t size = job.pass.along.size;
  const std::int64_t start = border_start(job.pass, border);
  const std::int64_t position = start + (border.is_before ? -border.hidden : border.hidden);
  const Batches batches(job.pass, job.dtype.size, (border.count + 1) * cell_cost);
  batches.for_each(job.output, [&](Lines lines, int /*worker*/) {
    for_each_piece(border.count, lines.count * cell_cost, [&](std::int64_t done, auto cells) {
      for (const std::int64_t end = done + cells; done < end;) {
        const Segment segment = odd_segment_at(border.side.mode, size, position + done);
        const std::int64_t length = std::min(segment.length, end - done);
        write(lines, size, segment, start + done, length);
        done += length;
      }
    });
  });
}

}  // namespace ndpad::cpu
