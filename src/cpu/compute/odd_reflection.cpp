#include "cpu/compute/borders.hpp"
#include "cpu/compute/lines.hpp"
#include "cpu/compute/vectorized.hpp"
#include "rules/formulas.hpp"
#include "rules/index_map.hpp"

namespace ndpad::cpu {
namespace {

// The time that a computed cell takes, in bytes that could be copied meanwhile.
constexpr std::int64_t cell_cost = 8;

// Shorter laps are written a phase at a time, over many periods.
constexpr std::int64_t shortest_lap = 32;

// Writes `cells` cells from `start` on: those of `segment`, or with a `period`, its first cell's
// image in each further period.
template <class T>
void write_images(const Lines& given, std::int64_t size, const Segment& image, std::int64_t start,
                  std::int64_t cells, std::int64_t period) {
  Lines lines = given;
  const Segment segment = image;
  std::byte* const target = lines.from(start).first;
  const std::byte* const source = lines.from(segment.source).first;
  const std::byte* const first = lines.first;
  const std::byte* const last = lines.from(size - 1).first;
  const auto far_image = [=](std::int64_t offset, std::int64_t along, std::int64_t lap) {
    return far_odd_image(load<T>(first + offset), load<T>(last + offset),
                         load<T>(source + offset + along), lap);
  };
  if (period != 0) {
    lines.step *= period;
    for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
      store(target + line * stride + cell * step,
            far_image(line * stride, 0, segment.lap + 2 * cell));
    });
  } else if (segment.step == 0) {
    for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
      std::memcpy(target + line * stride + cell * step, source + line * stride, sizeof(T));
    });
  } else if (std::abs(segment.lap) == 1) {
    const std::byte* const pivot = segment.lap < 0 ? first : last;
    for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
      store(
          target + line * stride + cell * step,
          odd_image(load<T>(pivot + line * stride), load<T>(source + line * stride - cell * step)));
    });
  } else {
    for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
      store(target + line * stride + cell * step,
            far_image(line * stride, cell * segment.step * step, segment.lap));
    });
  }
}

// The same in mode `antisymmetric`, where all periods are equal.
template <class T>
void write_signed(const Lines& given, std::int64_t /*size*/, const Segment& image,
                  std::int64_t start, std::int64_t cells, std::int64_t period) {
  Lines lines = given;
  const Segment segment = image;
  std::byte* const target = lines.from(start).first;
  const std::byte* const source = lines.from(segment.source).first;
  if (period != 0) {
    lines.step *= period;
    for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
      const T value = load<T>(source + line * stride);
      store(target + line * stride + cell * step, segment.step < 0 ? negated(value) : value);
    });
  } else if (segment.step < 0) {
    for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
      store(target + line * stride + cell * step,
            negated(load<T>(source + line * stride - cell * step)));
    });
  } else {
    for_each_cell<sizeof(T)>(lines, cells, [=](auto line, auto cell, auto stride, auto step) {
      const std::int64_t offset = line * stride + cell * step;
      std::memcpy(target + offset, source + offset, sizeof(T));
    });
  }
}

}  // namespace

void write_odd_reflection(const BorderJob& job, const ComputedBorder& border) {
  const Mode mode = border.side.mode;
  void (*write)(const Lines&, std::int64_t, const Segment&, std::int64_t, std::int64_t,
                std::int64_t) = nullptr;
  visit_number(job.dtype, [&]<class T>(std::type_identity<T>) {
    write = vectorized<T, write_images<T>>(job.isa);
    if constexpr (!std::is_unsigned_v<T>) {
      if (mode == Mode::antisymmetric) write = vectorized<T, write_signed<T>>(job.isa);
    }
  });

  const std::int64_t size = job.pass.along.size;
  const std::int64_t period = 2 * lap_length(mode, size);
  const std::int64_t start = border_start(job.pass, border);
  const std::int64_t position = start + (border.is_before ? -border.hidden : border.hidden);
  // Writes some cells from `done` on, at most `left`, and returns how many.
  const auto write_some = [&](const Lines& lines, std::int64_t done, std::int64_t left) {
    const Segment segment = image_at(mode, size, position + done);
    // The last period is left out, since it may hold the lap next to the input.
    const bool by_phase =
        segment.step != 0 && size < shortest_lap && std::abs(segment.lap) > 1 && left > 8 * period;
    if (!by_phase) {
      write(lines, size, segment, start + done, std::min(segment.length, left), 0);
      return std::min(segment.length, left);
    }
    const std::int64_t periods = std::min(left / period - 1, 4096 / period);
    for (std::int64_t cell = done; cell < done + period; ++cell) {
      write(lines, size, image_at(mode, size, position + cell), start + cell, periods, period);
    }
    return periods * period;
  };
  const Batches batches(job.pass, job.dtype.size, (border.count + 1) * cell_cost);
  batches.for_each(job.output, [&](const Lines& lines, int /*worker*/) {
    for_each_stretch(border.count, lines.count * cell_cost, [&](std::int64_t done, auto cells) {
      for (const std::int64_t end = done + cells; done < end;)
        done += write_some(lines, done, end - done);
    });
  });
}

}  // namespace ndpad::cpu
