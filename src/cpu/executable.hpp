// A PadPlan, ready to run on this processor.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "cpu/copy/copier.hpp"
#include "cpu/simd.hpp"
#include "plan/pad_plan.hpp"

namespace ndpad::cpu {

class Executable {
 public:
  Executable(PadPlan plan, Isa isa);

  // Allocates whatever it needs before it writes.
  void run(const std::byte* input, std::byte* output) const;

 private:
  void copy(const std::byte* input, std::byte* padded) const;
  void run_with_passes(const std::byte* input, std::byte* output) const;

  PadPlan plan_;
  Isa isa_;
  std::vector<Copier> copiers_;  // One for each of the plan's copies.
  std::optional<Copier> cropper_;
};

}  // namespace ndpad::cpu
