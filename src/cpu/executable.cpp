#include "cpu/executable.hpp"

#include <algorithm>

#include "cpu/compute/borders.hpp"
#include "cpu/copy/walker.hpp"
#include "cpu/memory.hpp"
#include "rules/modes.hpp"

namespace ndpad::cpu {
namespace {

// Outputs from this size on would not stay in the caches anyway.
constexpr std::int64_t smallest_streamed_output = std::int64_t{32} << 20;

void copy(const Schedule& schedule, const std::byte* input, std::byte* output) {
  const bool large = schedule.plan.block_bytes(0) >= smallest_streamed_output;
  run_copy(schedule, input, output, large ? Stores::streamed : Stores::cached);
}

Buffer buffer_if_needed(std::int64_t bytes, const char* purpose) {
  return bytes == 0 ? Buffer(nullptr, release) : make_buffer(bytes, purpose);
}

void run_pass(const BorderJob& job, std::span<std::byte> scratch) {
  bool has_statistic = false;
  for (const ComputedBorder& border : job.pass.borders) {
    if (border.side.mode == Mode::linear_ramp) write_ramp(job, border);
    if (is_odd(border.side.mode)) write_odd_reflection(job, border);
    has_statistic = has_statistic || is_statistic(border.side.mode);
  }
  if (has_statistic) write_statistics(job, scratch);
}

}  // namespace

Executable::Executable(PadPlan plan, Isa isa)
    : plan_(std::move(plan)), isa_(isa), copy_(std::move(plan_.copy), isa) {
  if (plan_.crop) crop_.emplace(std::move(*plan_.crop), isa);
}

void Executable::run(const std::byte* input, std::byte* output) const {
  if (plan_.passes.empty() && !crop_) {
    copy(copy_, input, output);
  } else {
    run_with_passes(input, output);
  }
}

void Executable::run_with_passes(const std::byte* input, std::byte* output) const {
  std::int64_t scratch_bytes = 0;
  for (const BorderPass& pass : plan_.passes) {
    scratch_bytes = std::max(scratch_bytes, statistic_scratch_bytes(pass, plan_.dtype));
  }
  const Buffer scratch = buffer_if_needed(scratch_bytes, "the medians");
  const Buffer staging = buffer_if_needed(plan_.staging_bytes, "the result before its crop");

  std::byte* padded = crop_ ? static_cast<std::byte*>(staging.get()) : output;
  copy(copy_, input, padded);
  for (const BorderPass& pass : plan_.passes) {
    run_pass({plan_, pass, padded, isa_},
             {static_cast<std::byte*>(scratch.get()), static_cast<std::size_t>(scratch_bytes)});
  }
  if (crop_) copy(*crop_, padded, output);
}

}  // namespace ndpad::cpu
