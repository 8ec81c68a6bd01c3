// The ways in which the CPU runs a copy.
#pragma once

#include "cpu/copy/copier.hpp"
#include "plan/boxes.hpp"
#include "support/common.hpp"

namespace ndpad::test {

inline void pad_normally(const View& input, const Spec& spec, const View& output) {
  pad(input, spec, output);
}

// A plan that is used again and again compiles larger programs. Running it in a scratch output
// first leaves the real one for that version alone.
inline void pad_as_reused(const View& input, const Spec& spec, const View& output) {
  Random random(0);
  const GuardedArray scratch(output.layout, random);
  for (int i = 0; i < cpu::Copier::runs_before_tuning; ++i) pad(input, spec, scratch.view);
  pad(input, spec, output);
}

// pad() streams only huge outputs.
inline void pad_streamed(const View& input, const Spec& spec, const View& output) {
  auto* const target = static_cast<std::byte*>(output.data);
  for (const BoxCopy& box : plan_copies(input.layout, spec, output.layout, Device::cpu)) {
    cpu::run_copy(
        cpu::Schedule(box.plan, cpu::current_isa(), cpu::Effort::many_runs),
        box.source_offset ? target + *box.source_offset : static_cast<std::byte*>(input.data),
        target + box.target_offset, cpu::Stores::streamed, num_threads());
  }
}

}  // namespace ndpad::test
