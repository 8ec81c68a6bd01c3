#include "cpu/gradient/executable.hpp"

#include <algorithm>

#include "cpu/gradient/shares.hpp"
#include "cpu/memory.hpp"

namespace ndpad::cpu {

GradientExecutable::GradientExecutable(GradientPlan&& plan, Isa isa)
    : isa_(isa), scratch_bytes_(plan.scratch_bytes) {
  steps_.reserve(plan.steps.size());
  for (GradientStep& step : plan.steps) {
    auto& [work, source, target, values] = step;
    if (auto* pad = std::get_if<PadPlan>(&work)) {
      steps_.push_back({Executable(std::move(*pad), isa), source, target, values});
    } else if (auto* fold = std::get_if<Fold>(&work)) {
      steps_.push_back({Folder(std::move(*fold), isa), source, target, values});
    } else {
      steps_.push_back({std::get<SharePass>(std::move(work)), source, target, values});
    }
  }
}

void GradientExecutable::run(Buffers buffers) const {
  std::int64_t line_bytes = 0;
  for (const Step& step : steps_) {
    const auto* pass = std::get_if<SharePass>(&step.work);
    if (pass != nullptr) line_bytes = std::max(line_bytes, share_scratch_bytes(*pass));
  }
  const Buffer lines = buffer_if_needed(line_bytes, "the medians");
  const Buffer scratch = buffer_if_needed(scratch_bytes_, "the partial sums");
  buffers.scratch = scratch.get();

  for (const Step& step : steps_) {
    const std::byte* source = step.source.in(buffers);
    std::byte* target = step.target.in(buffers);
    if (const auto* folder = std::get_if<Folder>(&step.work)) {
      folder->run(source, target);
    } else if (const auto* pad = std::get_if<Executable>(&step.work)) {
      pad->run(source, target);
    } else {
      add_shares(std::get<SharePass>(step.work), {source, step.values.in(buffers), target},
                 {static_cast<std::byte*>(lines.get()), static_cast<std::size_t>(line_bytes)},
                 isa_);
    }
  }
}

}  // namespace ndpad::cpu
