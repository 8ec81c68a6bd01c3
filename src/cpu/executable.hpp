// A PadPlan, ready to run on this processor.
#pragma once

#include <cstddef>
#include <memory>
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
  struct Box {
    Copier copier;
    std::int64_t target_offset;
    std::optional<std::int64_t> source_offset;
  };

  void copy(const std::byte* input, std::byte* padded) const;
  void run_with_passes(const std::byte* input, std::byte* output) const;

  Isa isa_;
  DType dtype_;
  std::int64_t copy_penalty_;
  std::vector<Box> boxes_;
  std::vector<BorderPass> passes_;
  std::int64_t staging_bytes_;
  std::unique_ptr<const Executable> rest_;
};

}  // namespace ndpad::cpu
