// A PadPlan, ready to run on this processor.
#pragma once

#include <cstddef>
#include <optional>

#include "cpu/copy/schedule.hpp"
#include "cpu/simd.hpp"
#include "plan/pad_plan.hpp"

namespace ndpad::cpu {

class Executable {
 public:
  Executable(PadPlan plan, Isa isa);

  // Allocates whatever it needs before it writes.
  void run(const std::byte* input, std::byte* output) const;

 private:
  void run_with_passes(const std::byte* input, std::byte* output) const;

  PadPlan plan_;
  Isa isa_;
  Schedule copy_;
  std::optional<Schedule> crop_;
};

}  // namespace ndpad::cpu
