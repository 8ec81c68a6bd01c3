#include "cpu/executable.hpp"

#include <algorithm>

#include "cpu/compute/borders.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"
#include "rules/modes.hpp"
#include "rules/numbers.hpp"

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

void run_pass(const BorderJob& job, std::span<std::byte> scratch, const std::byte* staging) {
  bool has_statistic = false;
  for (const ComputedBorder& border : job.pass.borders) {
    switch (family_of(border.side.mode)) {
      case Family::ramp:
        write_ramp(job, border, border.flat_flag && load<bool>(staging + *border.flat_flag));
        break;
      case Family::signed_mirror:
        write_odd_reflection(job, border);
        break;
      case Family::wall:
        write_wall(job, border);
        break;
      case Family::statistic:
        has_statistic = true;
        break;
      case Family::constant:
      case Family::empty:
      case Family::index_map:
      case Family::pole:
        break;  // The copy has written these.
    }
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
  steps_.reserve(plan.steps.size());
  for (auto& [work, source, target] : plan.steps) {
    if (auto* pad = std::get_if<PadPlan>(&work)) {
      steps_.push_back({Executable(std::move(*pad), isa), source, target});
    } else if (auto* statistic = std::get_if<LineStatistic>(&work)) {
      steps_.push_back({std::move(*statistic), source, target});
    } else {
      steps_.push_back({std::get<FlatSearch>(std::move(work)), source, target});
    }
  }
}

void Executable::run(const std::byte* input, std::byte* output) const {
  if (passes_.empty() && steps_.empty()) return copy(input, output);
  const std::int64_t bytes = median_bytes();
  const Buffer medians = buffer_if_needed(bytes, "the medians");
  const Buffer staging = buffer_if_needed(staging_bytes_, "the cropped cells that borders read");
  run_in(input, output,
         {{static_cast<std::byte*>(medians.get()), static_cast<std::size_t>(bytes)},
          static_cast<std::byte*>(staging.get())});
}

std::int64_t Executable::median_bytes() const {
  std::int64_t bytes = 0;
  for (const BorderPass& pass : passes_) {
    bytes = std::max(bytes, statistic_scratch_bytes(pass, dtype_));
  }
  for (const Step& step : steps_) {
    if (const auto* pad = std::get_if<Executable>(&step.work)) {
      bytes = std::max(bytes, pad->median_bytes());
    } else if (const auto* statistic = std::get_if<LineStatistic>(&step.work)) {
      bytes = std::max(bytes, statistic_scratch_bytes(statistic->lines, dtype_));
    }
  }
  return bytes;
}

void Executable::copy(const std::byte* input, std::byte* output) const {
  for (const Box& box : boxes_) {
    box.copier.run(box.source_offset ? output + *box.source_offset : input,
                   output + box.target_offset, copy_penalty_);
  }
}

void Executable::run_in(const std::byte* input, std::byte* output, const Memory& memory) const {
  copy(input, output);
  for (const BorderPass& pass : passes_) {
    run_pass({dtype_, pass, output, isa_}, memory.medians, memory.staging);
  }
  for (const Step& step : steps_) {
    run_step(step, {.input = input, .output = output, .scratch = memory.staging}, memory);
  }
}

void Executable::run_step(const Step& step, const Buffers& buffers, const Memory& memory) const {
  std::byte* source = step.source.in(buffers);
  std::byte* target = step.target.in(buffers);
  if (const auto* pad = std::get_if<Executable>(&step.work)) {
    pad->run_in(source, target, memory);
  } else if (const auto* statistic = std::get_if<LineStatistic>(&step.work)) {
    write_statistic({dtype_, statistic->lines, source, isa_}, memory.medians, target,
                    statistic->strides);
  } else {
    const auto& [lines, clears] = std::get<FlatSearch>(step.work);
    store(target, (!clears && load<bool>(target)) ||
                      has_flat_line({dtype_, lines, source, isa_}, lines.borders.front()));
  }
}

}  // namespace ndpad::cpu
