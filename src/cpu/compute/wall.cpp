#include "cpu/compute/borders.hpp"
#include "cpu/compute/lines.hpp"
#include "cpu/compute/vectorized.hpp"
#include "rules/formulas.hpp"
#include "rules/index_map.hpp"

namespace ndpad::cpu {
namespace {

// The time that a computed cell takes, in bytes that could be copied meanwhile.
constexpr std::int64_t cell_cost = 8;

// Some cells of one image.
struct Image {
  Segment segment;
  std::int64_t start;
  std::int64_t cells;
  std::int64_t distance;  // Of the first from its source.
};

// Both modes in the first lap, which is all that solvers need, and `neumann` in any.
template <class T>
void write_image(const Lines& lines, const Side& side, const Image& image, std::int64_t /*size*/) {
  const Wall<T> wall{load<T>(side.value.bytes())};
  std::byte* const target = lines.from(image.start).first;
  const std::byte* const source = lines.from(image.segment.source).first;
  if (side.mode == Mode::dirichlet) {
    for_each_cell<sizeof(T)>(lines, image.cells, [=](auto line, auto cell, auto stride, auto step) {
      store(target + line * stride + cell * step,
            wall.dirichlet().of(load<T>(source + line * stride - cell * step)));
    });
    return;
  }
  const std::int64_t direction = image.segment.step;
  const std::int64_t distance = image.distance;
  const std::int64_t growth = direction > 0 ? 0 : image.segment.lap < 0 ? -2 : 2;
  for_each_cell<sizeof(T)>(lines, image.cells, [=](auto line, auto cell, auto stride, auto step) {
    store(target + line * stride + cell * step,
          wall.neumann(distance + growth * cell)
              .of(load<T>(source + line * stride + cell * direction * step)));
  });
}

template <class T>
void write_far_dirichlet(const Lines& lines, const Side& side, const Image& image,
                         std::int64_t size) {
  const Wall<T> wall{load<T>(side.value.bytes())};
  for (std::int64_t cell = 0; cell < image.cells; ++cell) {
    const std::int64_t source = image.segment.source + cell * image.segment.step;
    for (std::int64_t line = 0; line < lines.count; ++line) {
      const auto at = [&](std::int64_t i) { return lines.from(i).first + line * lines.stride; };
      store(at(image.start + cell), wall.far_dirichlet(load<T>(at(0)), load<T>(at(size - 1)),
                                                       load<T>(at(source)), image.segment.lap));
    }
  }
}

}  // namespace

void write_wall(const BorderJob& job, const ComputedBorder& border) {
  using Kernel = void (*)(const Lines&, const Side&, const Image&, std::int64_t);
  const Side& side = border.side;
  Kernel write_near = nullptr;
  Kernel write_far = nullptr;
  visit_number(job.dtype, [&]<class Given>(std::type_identity<Given>) {
    if constexpr (!std::is_same_v<Given, bool>) {
      using T = Wrapping<Given>;
      write_near = vectorized<T, write_image<T>>(job.isa);
      write_far = side.mode == Mode::dirichlet ? write_far_dirichlet<T> : write_near;
    }
  });

  const std::int64_t size = job.pass.along.size;
  const std::int64_t start = border_start(job.pass, border);
  const std::int64_t position = start + (border.is_before ? -border.hidden : border.hidden);
  const Batches batches(job.pass, job.dtype.size, (border.count + 1) * cell_cost);
  batches.for_each(job.output, [&](const Lines& lines, int /*worker*/) {
    for_each_stretch(border.count, lines.count * cell_cost, [&](std::int64_t done, auto cells) {
      for (const std::int64_t end = done + cells; done < end;) {
        const Segment segment = image_at(side.mode, size, position + done);
        const Image image{segment, start + done, std::min(segment.length, end - done),
                          std::abs(position + done - segment.source) + border.missing};
        (std::abs(segment.lap) == 1 ? write_near : write_far)(lines, side, image, size);
        done += image.cells;
      }
    });
  });
}

}  // namespace ndpad::cpu
