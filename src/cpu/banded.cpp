#include "cpu/banded.hpp"

#include <algorithm>
#include <bit>

#include "cpu/copy/kernels.hpp"
#include "cpu/interrupts.hpp"
#include "cpu/memory.hpp"
#include "cpu/split.hpp"

namespace ndpad::cpu {
namespace {

constexpr std::int64_t band_bytes = std::int64_t{128} << 10;
// A longer row of partial results would not stay in a core's cache.
constexpr std::int64_t most_partial_bytes = std::int64_t{1} << 20;
// A line has at least this many times the bytes of its partial result.
constexpr std::int64_t least_reduction = 16;
// Threads that share shorter pieces of a row fight over what the prefetcher brings in.
constexpr std::int64_t strips_of(std::int64_t row_bytes) {
  return std::max<std::int64_t>(row_bytes / 4096, 1);
}

constexpr std::int64_t whole_cache_lines(std::int64_t bytes) { return ceil_div(bytes, 64) * 64; }

}  // namespace

bool Banded::suits(const Bands& bands) {
  const DType dtype = bands.output.dtype;
  const std::int64_t partial = find_accumulator(dtype, bands.mode).partial_size;
  return (bands.row == 1 || bands.row >= wide_row || takes_any_order(dtype, bands.mode)) &&
         bands.row * partial <= most_partial_bytes &&
         bands.rows * dtype.size >= least_reduction * partial;
}

Banded::Banded(Bands bands, Isa isa)
    : bands_(std::move(bands)),
      isa_(isa),
      accumulator_(find_accumulator(bands_.output.dtype, bands_.mode)),
      row_bytes_(bands_.row * bands_.output.dtype.size),
      depth_(std::max<std::int64_t>(band_bytes / row_bytes_, 1)),
      streams_(bands_.is_plain_copy && copy_kernels(isa).can_stream &&
               bands_.blocks * bands_.rows * row_bytes_ >= smallest_streamed_output),
      corners_(bands_.plan_corners(), isa),
      borders_(bands_.plan_borders(), isa) {
  const DType dtype = bands_.output.dtype;
  if (is_narrow()) {
    fixed_parts_ = std::bit_ceil<std::uint64_t>(ceil_div(bands_.rows, depth_));
    depth_ *= 2;  // The branches are not quite even, and each must be one band.
  } else if (!takes_any_order(dtype, bands_.mode)) {
    fixed_parts_ = bands_.is_side_by_side ? parts_of_sum(bands_.rows, dtype.size) : 1;
  }
  const std::int64_t parts = parts_for(1);
  for (std::int64_t part = 0; part < parts; ++part) {
    const std::int64_t rows = rows_of(part, parts).count;
    for (const std::int64_t depth : {std::min(rows, depth_), rows % depth_}) {
      if (depth == 0 || find_band(depth) != nullptr) continue;
      by_depth_.emplace_back(depth, Executable(bands_.plan_band(depth), isa));
    }
  }
}

std::int64_t Banded::parts_for(int workers) const {
  if (fixed_parts_ != 0) return fixed_parts_;
  const std::int64_t wanted = workers == 1 ? 1 : ceil_div(std::int64_t{2} * workers, bands_.blocks);
  return std::min(wanted, ceil_div(bands_.rows, depth_));
}

Cells Banded::rows_of(std::int64_t part, std::int64_t parts) const {
  if (is_narrow()) return branch_of(bands_.rows, part, parts);
  if (fixed_parts_ != 0) return part_of(bands_.rows, part, parts);
  const auto [first, count] = part_of(ceil_div(bands_.rows, depth_), part, parts);
  return {first * depth_, std::min(count * depth_, bands_.rows - first * depth_)};
}

const Executable* Banded::find_band(std::int64_t depth) const {
  const auto found =
      std::ranges::find(by_depth_, depth, [](const auto& each) { return each.first; });
  return found == by_depth_.end() ? nullptr : &found->second;
}

Banded::Part Banded::part_at(const std::byte* input, std::byte* output, std::int64_t index,
                             std::int64_t parts) const {
  const auto [source, body] = bands_.offsets_of(index / parts);
  const auto [first, rows] = rows_of(index % parts, parts);
  return {input + source + first * bands_.input.strides[bands_.axis],
          output + body + first * row_bytes_, rows};
}

// Returns where the band's lines are now cached.
Lines Banded::write_band(const Part& part, std::int64_t first) const {
  const std::int64_t depth = std::min(depth_, part.rows - first);
  const std::byte* const source = part.source + first * bands_.input.strides[bands_.axis];
  std::byte* const target = part.target + first * row_bytes_;
  if (streams_) {
    copy_kernels(isa_).copy(target, source, depth * row_bytes_, Stores::streamed);
    copy_kernels(isa_).fence();
  } else {
    find_band(depth)->run(source, target);
  }
  return {streams_ ? const_cast<std::byte*>(source) : target, row_bytes_, bands_.row,
          bands_.output.dtype.size};
}

void Banded::write_and_absorb(const Part& part, std::byte* partials) const {
  for (std::int64_t first = 0; first < part.rows && !interrupted(band_bytes); first += depth_) {
    accumulator_.absorb(isa_, write_band(part, first), std::min(depth_, part.rows - first),
                        partials, first != 0);
  }
}

// A sum that keeps its order cannot be shared by rows, so the threads read them again in strips.
void Banded::write_then_absorb(const Part& part, std::byte* partials, int workers) const {
  const std::int64_t bytes = part.rows * row_bytes_;
  split_among_threads(ceil_div(part.rows, depth_), workers, bytes,
                      [&](std::int64_t band, std::int64_t last, int /*worker*/) {
                        for (; band < last; ++band) write_band(part, band * depth_);
                      });
  const std::int64_t size = bands_.output.dtype.size;
  const std::int64_t strips = strips_of(row_bytes_);
  parallel_for({strips, workers, bytes}, [&](std::int64_t strip, int /*worker*/) {
    const auto [first, count] = part_of(bands_.row, strip, strips);
    accumulator_.absorb(isa_, {part.target + first * size, row_bytes_, count, size}, part.rows,
                        partials + first * accumulator_.partial_size, false);
  });
}

// Leaves the result in the first.
void Banded::combine_parts(std::byte* partials, std::int64_t parts, std::int64_t stride) const {
  const auto combine = [&](std::int64_t part, std::int64_t later) {
    accumulator_.combine(partials + part * stride, partials + later * stride, bands_.row);
  };
  if (is_narrow()) {
    for (std::int64_t gap = 1; gap < parts; gap *= 2) {
      for (std::int64_t part = 0; part < parts; part += 2 * gap) combine(part, part + gap);
    }
  } else {
    for (std::int64_t part = 1; part < parts; ++part) combine(0, part);
  }
}

void Banded::run(const std::byte* input, std::byte* output) const {
  const std::int64_t bytes = bands_.blocks * bands_.rows * row_bytes_;
  const int workers = workers_for(bytes / reuse_penalty);
  const std::int64_t parts = parts_for(workers);
  const std::int64_t tasks = bands_.blocks * parts;
  const std::int64_t stride = whole_cache_lines(bands_.row * accumulator_.partial_size);
  const Buffer memory = make_buffer(tasks * stride + bands_.blocks * row_bytes_, "the statistics");
  auto* const partials = static_cast<std::byte*>(memory.get());
  std::byte* const results = partials + tasks * stride;

  if (fixed_parts_ != 0 && tasks < workers && (tasks == 1 || tasks < strips_of(row_bytes_))) {
    for (std::int64_t task = 0; task < tasks; ++task) {
      write_then_absorb(part_at(input, output, task, parts), partials + task * stride, workers);
    }
  } else {
    parallel_for({tasks, workers, bytes}, [&](std::int64_t task, int /*worker*/) {
      write_and_absorb(part_at(input, output, task, parts), partials + task * stride);
    });
  }
  for (std::int64_t block = 0; block < bands_.blocks; ++block) {
    std::byte* const first = partials + block * parts * stride;
    combine_parts(first, parts, stride);
    accumulator_.finish(isa_, first, bands_.row, bands_.rows, results + block * row_bytes_);
  }
  corners_.run(results, results);
  borders_.run(results, output);
}

}  // namespace ndpad::cpu
