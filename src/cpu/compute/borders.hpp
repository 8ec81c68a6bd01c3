// The computing modes. They write the borders of a pass in place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/simd.hpp"
#include "plan/pad_plan.hpp"

namespace ndpad::cpu {

struct BorderJob {
  DType dtype;
  const BorderPass& pass;
  std::byte* output;
  Isa isa;
};

// `is_flat` says that a line outside this pass is flat, which changes how all of them round.
void write_ramp(const BorderJob& job, const ComputedBorder& border, bool is_flat);
bool has_flat_line(const BorderJob& job, const ComputedBorder& border);

// Also for `antisymmetric`, which negates each mirror image.
void write_odd_reflection(const BorderJob& job, const ComputedBorder& border);

void write_wall(const BorderJob& job, const ComputedBorder& border);

// Writes every statistical border of the pass, so that both sides can share one reading.
void write_statistics(const BorderJob& job, std::span<std::byte> scratch);
// The same for the lines of a LineStatistic, which it only reads.
void write_statistic(const BorderJob& job, std::span<std::byte> scratch, std::byte* target,
                     std::span<const std::int64_t> strides);
std::int64_t statistic_scratch_bytes(const BorderPass& pass, DType dtype);

}  // namespace ndpad::cpu
