// A PadPlan, ready to run on this processor.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <variant>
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

  struct Step;
  struct Memory {
    std::span<std::byte> medians;
    std::byte* staging;
  };

  [[nodiscard]] std::int64_t median_bytes() const;
  void copy(const std::byte* input, std::byte* output) const;
  void run_in(const std::byte* input, std::byte* output, const Memory& memory) const;
  void run_step(const Step& step, const Buffers& buffers, const Memory& memory) const;

  Isa isa_;
  DType dtype_;
  std::int64_t copy_penalty_;
  std::vector<Box> boxes_;
  std::vector<BorderPass> passes_;
  std::int64_t staging_bytes_;
  std::vector<Step> steps_;
};

struct Executable::Step {
  std::variant<Executable, LineStatistic, FlatSearch> work;
  Place source;
  Place target;
};

}  // namespace ndpad::cpu
