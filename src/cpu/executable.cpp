#include "cpu/executable.hpp"

#include <algorithm>

#include "cpu/compute/borders.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"
#include "rules/modes.hpp"

namespace ndpad::cpu {
namespace {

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

Executable::Executable(PadPlan plan, Isa isa) : plan_(std::move(plan)), isa_(isa) {
  for (BoxCopy& box : plan_.copies) copiers_.emplace_back(std::move(box.plan), isa);
  if (plan_.crop) cropper_.emplace(std::move(*plan_.crop), isa);
}

void Executable::copy(const std::byte* input, std::byte* padded) const {
  const std::int64_t penalty = plan_.passes.empty() && copiers_.size() == 1 ? 1 : reuse_penalty;
  for (std::size_t i = 0; i < copiers_.size(); ++i) {
    const BoxCopy& box = plan_.copies[i];
    copiers_[i].run(box.source_offset ? padded + *box.source_offset : input,
                    padded + box.target_offset, penalty);
  }
}

void Executable::run(const std::byte* input, std::byte* output) const {
  if (plan_.passes.empty() && !cropper_) {
    copy(input, output);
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

  std::byte* padded = cropper_ ? static_cast<std::byte*>(staging.get()) : output;
  copy(input, padded);
  for (const BorderPass& pass : plan_.passes) {
    run_pass({plan_, pass, padded, isa_},
             {static_cast<std::byte*>(scratch.get()), static_cast<std::size_t>(scratch_bytes)});
  }
  if (cropper_) cropper_->run(padded, output);
}

}  // namespace ndpad::cpu
