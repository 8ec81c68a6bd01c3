#include "cpu/compute/bundles.hpp"

#include <array>
#include <bit>
#include <utility>

namespace ndpad::cpu {
namespace {

// From so many lines or bytes on, a run keeps a kernel busy by itself.
constexpr std::int64_t long_run = 96;
constexpr std::int64_t long_run_bytes = 256;
// Fewer lines do not repay the packing.
constexpr std::int64_t fewest_lines = 32;
// A line without neighbours takes a whole line of the cache.
constexpr std::int64_t most_singles = 256;

void move_cells(const CopyKernels& kernels, const Bundle& bundle, std::byte* stage,
                std::int64_t from, std::int64_t cells, bool packs) {
  using Axis = Grid::Axis;
  const std::int64_t row_bytes = bundle.columns.size * bundle.run_bytes;
  std::array<Axis, 3> axes{Axis{cells, bundle.rows.size * row_bytes, bundle.step},
                           Axis{bundle.rows.size, row_bytes, bundle.rows.stride},
                           Axis{bundle.columns.size, bundle.run_bytes, bundle.columns.stride}};
  // A kernel takes the last two axes, so a short one goes first. To transpose, it needs the second
  // to be contiguous in the source, and the third in the target.
  const bool transposes = bundle.step == bundle.run_bytes && cells * bundle.step >= 16 &&
                          std::has_single_bit<std::uint64_t>(bundle.step) && bundle.step < 16;
  if (transposes || axes[1].count < axes[0].count) std::swap(axes[0], axes[1]);
  if (transposes ? !packs : axes[2].count < std::min<std::int64_t>(axes[1].count, 8)) {
    std::swap(axes[1], axes[2]);
  }
  std::byte* source = stage;
  std::byte* target = bundle.first + from * bundle.step;
  if (packs) {
    std::swap(source, target);
    for (Axis& axis : axes) std::swap(axis.source_stride, axis.target_stride);
  }
  for (std::int64_t i = 0; i < axes[0].count; ++i) {
    copy_cells(kernels, {source + i * axes[0].source_stride, target + i * axes[0].target_stride,
                         bundle.run_bytes, axes[1], axes[2]});
  }
}

}  // namespace

void copy_cells(const CopyKernels& kernels, const Grid& grid) {
  if (grid.element_size <= 16 && std::has_single_bit<std::uint64_t>(grid.element_size)) {
    kernels.copy_grid(grid);
  } else {
    kernels.copy_spans(grid, Stores::cached);
  }
}

void Bundle::pack(const CopyKernels& kernels, std::byte* stage, std::int64_t from,
                  std::int64_t cells) const {
  move_cells(kernels, *this, stage, from, cells, true);
}

void Bundle::unpack(const CopyKernels& kernels, std::byte* stage, std::int64_t from,
                    std::int64_t cells) const {
  move_cells(kernels, *this, stage, from, cells, false);
}

std::optional<Bundles> Bundles::of(const BorderPass& pass, std::int64_t element_size,
                                   std::int64_t cells, bool packs_singles) {
  const std::vector<LineAxis>& across = pass.across;
  Bundles bundles(pass, element_size);
  if (across.back().stride == element_size) bundles.run_ = across[--bundles.axes_].size;
  const std::int64_t run = bundles.run_;
  if (bundles.axes_ == 0 || run >= long_run || run * element_size >= long_run_bytes ||
      (run == 1 && !packs_singles))
    return std::nullopt;

  // The two longest axes, of which the faster is taken first.
  const auto longest_but = [&](std::size_t other) {
    std::size_t best = SIZE_MAX;
    for (std::size_t i = 0; i < bundles.axes_; ++i) {
      if (i != other && (best == SIZE_MAX || across[i].size >= across[best].size)) best = i;
    }
    return best;
  };
  Cut& columns = bundles.columns_;
  Cut& rows = bundles.rows_;
  columns.axis = longest_but(SIZE_MAX);
  rows.axis = longest_but(columns.axis);
  if (rows.axis != SIZE_MAX && rows.axis > columns.axis) std::swap(rows, columns);
  const std::int64_t most = std::min({run == 1 ? most_singles : INT64_MAX, most_lines(element_size),
                                      bundle_stage_bytes / element_size / cells});
  std::int64_t lines = run;
  for (Cut* cut : {&columns, &rows}) {
    if (cut->axis == SIZE_MAX || 2 * lines > most) break;
    cut->each = std::min(across[cut->axis].size, most / lines);
    lines *= cut->each;
  }
  if (lines == run || lines < fewest_lines) return std::nullopt;

  for (const LineAxis& axis : across) bundles.lines_ *= axis.size;
  for (std::size_t i = 0; i < bundles.axes_; ++i) {
    bundles.count_ *= ceil_div(across[i].size, bundles.taken_of(i));
  }
  return bundles;
}

Bundle Bundles::at(std::byte* output, std::int64_t index) const {
  Bundle bundle{output + pass_->offset,
                pass_->along.stride,
                element_size_,
                run_ * element_size_,
                {1, 0},
                {1, 0}};
  for (std::size_t i = axes_; i-- > 0;) {
    const auto [size, stride] = pass_->across[i];
    const std::int64_t each = taken_of(i);
    const std::int64_t places = ceil_div(size, each);
    const std::int64_t first = index % places * each;
    index /= places;
    bundle.first += first * stride;
    const LineAxis taken{std::min(each, size - first), stride};
    if (i == columns_.axis) bundle.columns = taken;
    if (i == rows_.axis) bundle.rows = taken;
  }
  return bundle;
}

}  // namespace ndpad::cpu
