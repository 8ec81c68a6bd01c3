#include "cpu/compute/border_lines.hpp"
#include "cpu/compute/vectorized.hpp"
#include "rules/formulas.hpp"

namespace ndpad::cpu {
namespace {

template <class T>
void write_odd(const Lines& given, const Image& image) {
  Lines lines = given;
  const Segment segment = image.segment;
  const std::int64_t cells = image.cells;
  std::byte* const target = image.target;
  const std::byte* const source = lines.from(segment.source).first;
  const std::byte* const first = lines.first;
  const std::byte* const last = lines.from(image.size - 1).first;
  const auto far_image = [=](std::int64_t offset, std::int64_t along, std::int64_t lap) {
    return far_odd_image(load<T>(first + offset), load<T>(last + offset),
                         load<T>(source + offset + along), lap);
  };
  if (image.period != 0) {
    lines.step *= image.period;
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
void write_signed(const Lines& given, const Image& image) {
  Lines lines = given;
  const Segment segment = image.segment;
  const std::int64_t cells = image.cells;
  std::byte* const target = image.target;
  const std::byte* const source = lines.from(segment.source).first;
  if (image.period != 0) {
    lines.step *= image.period;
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
  ImageKernel write = nullptr;
  visit_number(job.dtype, [&]<class T>(std::type_identity<T>) {
    write = vectorized<T, write_odd<T>>(job.isa);
    if constexpr (!std::is_unsigned_v<T>) {
      if (mode == Mode::antisymmetric) write = vectorized<T, write_signed<T>>(job.isa);
    }
  });
  write_images(job, border, write, write);
}

}  // namespace ndpad::cpu
