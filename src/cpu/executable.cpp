#include "cpu/executable.hpp"

#include <algorithm>

#include "cpu/compute/borders.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"
#include "rules/modes.hpp"

namespace ndpad::cpu {
namespace {

std::int64_t copy_penalty(const PadPlan& plan) {
  for (const BorderPass& pass : plan.passes) {
    for (const ComputedBorder& border : pass.borders) {
      if (is_statistic(border.side.mode)) return reduction_penalty;
    }
  }
  return plan.passes.empty() && plan.copies.size() == 1 ? 1 : reuse_penalty;
}

void run_pass(const BorderJob& job, std::span<std::byte> scratch) {
  bool has_statistic = false;
  for (const ComputedBorder& border : job.pass.borders) {
    if (border.side.mode == Mode::linear_ramp) write_ramp(job, border);
    if (alters_images(border.side.mode)) write_odd_reflection(job, border);
    has_statistic = has_statistic || is_statistic(border.side.mode);
  }
  if (has_statistic) write_statistics(job, scratch);
}

}  // namespace

Executable::Executable(PadPlan plan, Isa isa)
    : isa_(isa),
      dtype_(plan.dtype),
      copy_penalty_(copy_penalty(plan)),
      passes_(std::move(plan.passes)),
      staging_bytes_(plan.staging_bytes) {
  for (BoxCopy& box : plan.copies) {
    boxes_.push_back({Copier(std::move(box.plan), isa), box.target_offset, box.source_offset});
  }
  if (plan.rest) rest_ = std::make_unique<Executable>(std::move(*plan.rest), isa);
}

void Executable::run(const std::byte* input, std::byte* output) const {
  if (passes_.empty() && !rest_) {
    copy(input, output);
  } else {
    run_with_passes(input, output);
  }
}

void Executable::copy(const std::byte* input, std::byte* padded) const {
  for (const Box& box : boxes_) {
    box.copier.run(box.source_offset ? padded + *box.source_offset : input,
                   padded + box.target_offset, copy_penalty_);
  }
}

void Executable::run_with_passes(const std::byte* input, std::byte* output) const {
  std::int64_t scratch_bytes = 0;
  for (const BorderPass& pass : passes_) {
    scratch_bytes = std::max(scratch_bytes, statistic_scratch_bytes(pass, dtype_));
  }
  const Buffer scratch = buffer_if_needed(scratch_bytes, "the medians");
  const Buffer staging = buffer_if_needed(staging_bytes_, "the result before its crop");

  std::byte* padded = rest_ ? static_cast<std::byte*>(staging.get()) : output;
  copy(input, padded);
  for (const BorderPass& pass : passes_) {
    run_pass({dtype_, pass, padded, isa_},
             {static_cast<std::byte*>(scratch.get()), static_cast<std::size_t>(scratch_bytes)});
  }
  if (rest_) rest_->run(padded, output);
}

}  // namespace ndpad::cpu
