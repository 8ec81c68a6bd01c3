#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <optional>

#include "cpu/compute/borders.hpp"
#include "cpu/compute/bundles.hpp"
#include "cpu/compute/lines.hpp"
#include "cpu/compute/median.hpp"
#include "cpu/compute/reductions.hpp"
#include "cpu/copy/kernels.hpp"
#include "rules/modes.hpp"
#include "rules/numbers.hpp"

namespace ndpad::cpu {
namespace {

constexpr std::int64_t widest_number = sizeof(std::complex<long double>);

std::int64_t cells_read(const BorderPass& pass, const ComputedBorder& border) {
  return std::min(border.side.stat_length, pass.along.size);
}

std::int64_t copy_cost(std::int64_t bytes) {
  return ceil_div(bytes * reuse_penalty, reduction_penalty);
}

std::int64_t line_cost(const BorderPass& pass, std::int64_t size) {
  // Lines that do not lie side by side each take a moment to start.
  std::int64_t cost = pass.across.back().stride == size ? 0 : 32;
  for (const ComputedBorder& border : pass.borders) {
    if (!is_statistic(border.side.mode)) continue;
    const std::int64_t read = cells_read(pass, border) * size;
    cost +=
        (border.side.mode == Mode::median ? 16 * read : 0) + copy_cost(read + border.count * size);
  }
  return cost;
}

Batches statistic_batches(const BorderPass& pass, std::int64_t size) {
  return {pass, size, line_cost(pass, size)};
}

// Only short lines are packed, and only if that leaves the order of their sums as it is. A median
// gathers its lines by itself.
std::optional<Bundles> statistic_bundles(const BorderPass& pass, DType dtype) {
  const std::int64_t cells = pass.along.size;
  if (cells == 0 || cells >= shortest_reordered) return std::nullopt;
  // Wide integers are quick enough one at a time.
  bool packs_singles =
      (has_nan(dtype) || dtype.size <= 2) && (pass.along.stride != dtype.size || cells < 32);
  for (const ComputedBorder& border : pass.borders) {
    if (border.side.mode == Mode::median) return std::nullopt;
    if (is_statistic(border.side.mode) && !takes_any_order(dtype, border.side.mode) &&
        pass.along.stride == dtype.size && cells >= shortest_summed_along) {
      packs_singles = false;
    }
  }
  return Bundles::of(pass, dtype.size, cells, packs_singles);
}

std::int64_t scratch_per_worker(const BorderPass& pass, std::int64_t size) {
  std::int64_t bytes = 0;
  for (const ComputedBorder& border : pass.borders) {
    if (border.side.mode != Mode::median) continue;
    bytes = std::max(bytes, median_scratch_bytes(cells_read(pass, border), size));
  }
  return bytes;
}

// Fills `bytes` of each line with its value, in stores of one size that overlap at the end.
template <class Word, std::int64_t unit = 16>
void fill_short_lines(const Lines& given, std::int64_t bytes, const std::byte* values) {
  if constexpr (unit > std::int64_t{sizeof(Word)}) {
    if (bytes < unit) return fill_short_lines<Word, unit / 2>(given, bytes, values);
  }
  const Lines lines = given;
  for (std::int64_t line = 0; line < lines.count; ++line) {
    const std::uint64_t word =
        load<Word>(values + line * sizeof(Word)) * (UINT64_MAX / std::numeric_limits<Word>::max());
    const std::array words{word, word};
    std::byte* const target = lines.first + line * lines.stride;
    std::memcpy(target, &words, unit);
    for (std::int64_t at = unit; unit == 16 && at < bytes - unit; at += unit) {
      std::memcpy(target + at, &words, unit);
    }
    std::memcpy(target + bytes - unit, &words, unit);
  }
}

// Gives the first `cells` cells of each line that line's value.
void fill_with_values(const CopyKernels& kernels, Lines lines, std::int64_t cells,
                      const std::byte* values, std::int64_t size) {
  if (lines.stride == size) {
    size *= lines.count;
    lines.count = 1;
  }
  const std::int64_t bytes = cells * size;
  if (lines.step == size && bytes <= 256) {
    if (size == 1) return fill_short_lines<std::uint8_t>(lines, bytes, values);
    if (size == 2) return fill_short_lines<std::uint16_t>(lines, bytes, values);
    if (size == 4) return fill_short_lines<std::uint32_t>(lines, bytes, values);
    if (size == 8) return fill_short_lines<std::uint64_t>(lines, bytes, values);
  }
  if (lines.step == size && cells >= 32 && size <= 64) {
    for (std::int64_t line = 0; line < lines.count; ++line) {
      kernels.fill(lines.first + line * lines.stride, make_pattern(values + line * size, size),
                   bytes, Stores::cached);
    }
    return;
  }
  Grid grid{values, lines.first, size, {lines.count, size, lines.stride}, {cells, 0, lines.step}};
  if (cells < std::min<std::int64_t>(lines.count, 4)) std::swap(grid.rows, grid.columns);
  copy_cells(kernels, grid);
}

void fill_with_values(const CopyKernels& kernels, const Bundle& bundle, std::int64_t from,
                      std::int64_t cells, const std::byte* values) {
  const auto [count, stride] = bundle.columns;
  for (std::int64_t row = 0; row < bundle.rows.size; ++row) {
    const Lines runs{bundle.first + row * bundle.rows.stride, bundle.step, count, stride};
    fill_with_values(kernels, runs.from(from), cells, values + row * count * bundle.run_bytes,
                     bundle.run_bytes);
  }
}

class StatisticWriter {
 public:
  explicit StatisticWriter(const BorderJob& job) : job_(job), kernels_(copy_kernels(job.isa)) {
    visit_number(job.dtype, [&]<class T>(std::type_identity<T>) {
      if constexpr (!std::is_integral_v<T>) store(nan_.data(), quiet_nan<T>());
    });
    median_ = find_median(job.isa, job.dtype);
    for (const ComputedBorder& border : job.pass.borders) {
      reductions_[border.is_before] = find_reduction(job.dtype, border.side.mode);
    }
  }

  void write(Lines lines, std::byte* scratch) const {
    write(lines, scratch, [&](std::int64_t from, std::int64_t cells, const std::byte* values) {
      fill_with_values(kernels_, lines.from(from), cells, values, job_.dtype.size);
    });
  }

  void write(const Bundle& bundle) const {
    BundleStage stage;
    bundle.pack(kernels_, &stage[0], 0, job_.pass.along.size);
    write(bundle.staged(&stage[0], 0), nullptr,
          [&](std::int64_t from, std::int64_t cells, const std::byte* values) {
            fill_with_values(kernels_, bundle, from, cells, values);
          });
  }

  void write_to(Lines lines, Lines target, std::byte* scratch) const {
    Uninitialized<std::byte, most_line_values> values;
    compute(job_.pass.borders.front(), lines, job_.pass.along.size, &values[0], scratch);
    fill_with_values(kernels_, target, 1, &values[0], job_.dtype.size);
  }

 private:
  template <class Fill>
  void write(Lines lines, std::byte* scratch, const Fill& fill) const {
    const BorderPass& pass = job_.pass;
    Uninitialized<std::byte, most_line_values> values;
    std::optional<Mode> of_whole_lines;
    for (const ComputedBorder& border : pass.borders) {
      if (!is_statistic(border.side.mode)) continue;
      const std::int64_t cells = cells_read(pass, border);
      const bool whole = cells == pass.along.size;
      if (!whole || of_whole_lines != border.side.mode) {
        compute(border, lines.from(border.is_before ? 0 : pass.along.size - cells), cells,
                &values[0], scratch);
      }
      if (whole) of_whole_lines = border.side.mode;
      for_each_stretch(border.count, copy_cost(lines.count * job_.dtype.size),
                       [&](auto first, auto count) {
                         fill(border_start(pass, border) + first, count, &values[0]);
                       });
    }
  }

  void compute(const ComputedBorder& border, Lines lines, std::int64_t cells, std::byte* values,
               std::byte* scratch) const {
    const std::int64_t size = job_.dtype.size;
    if (cells == 0) {
      for (std::int64_t i = 0; i < lines.count; ++i)
        std::copy_n(nan_.data(), size, values + i * size);
    } else if (border.side.mode == Mode::median) {
      median_(lines, cells, values, scratch);
    } else {
      reductions_[border.is_before](job_.isa, lines, cells, values);
    }
  }

  const BorderJob& job_;
  const CopyKernels& kernels_;
  Median median_ = nullptr;
  std::array<Reduction, 2> reductions_{};
  std::array<std::byte, widest_number> nan_{};
};

// The thread count may have risen since the scratch was allocated.
Batches batches_within(const BorderJob& job, std::span<std::byte> scratch, std::int64_t each) {
  Batches batches = statistic_batches(job.pass, job.dtype.size);
  if (each != 0) batches.limit_workers(std::ssize(scratch) / each);
  return batches;
}

}  // namespace

std::int64_t statistic_scratch_bytes(const BorderPass& pass, DType dtype) {
  const std::int64_t each = scratch_per_worker(pass, dtype.size);
  return each == 0 ? 0 : each * statistic_batches(pass, dtype.size).workers();
}

void write_statistics(const BorderJob& job, std::span<std::byte> scratch) {
  const StatisticWriter writer(job);
  if (const auto bundles = statistic_bundles(job.pass, job.dtype)) {
    bundles->for_each(job.output, line_cost(job.pass, job.dtype.size),
                      [&](const Bundle& bundle) { writer.write(bundle); });
    return;
  }
  const std::int64_t each = scratch_per_worker(job.pass, job.dtype.size);
  batches_within(job, scratch, each).for_each(job.output, [&](Lines lines, int worker) {
    writer.write(lines, scratch.data() + worker * each);
  });
}

void write_statistic(const BorderJob& job, std::span<std::byte> scratch, std::byte* target,
                     std::span<const std::int64_t> strides) {
  const StatisticWriter writer(job);
  const std::int64_t each = scratch_per_worker(job.pass, job.dtype.size);
  batches_within(job, scratch, each)
      .for_each(job.output, target, strides, [&](Lines lines, Lines cells, int worker) {
        writer.write_to(lines, cells, scratch.data() + worker * each);
      });
}

}  // namespace ndpad::cpu
