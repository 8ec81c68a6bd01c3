// A plan, ready to run on a GPU. Making one calls no CUDA function.
#pragma once

#include <cstdint>
#include <memory>

#include "ndpad/plan.hpp"
#include "plan/gradient_plan.hpp"
#include "plan/pad_plan.hpp"

namespace ndpad::cuda {

// Tests change these, so that small arrays take the ways of large ones.
struct Tuning {
  std::int64_t busy_threads = 1 << 17;  // Enough to keep a device's memory busy.
  // From here on indices are 64 bits wide. The gap is for the idle threads of a last block.
  std::int64_t narrow_limit = (std::int64_t{1} << 31) - (1 << 20);
};

struct Program;

class Executable {
 public:
  explicit Executable(const PadPlan& plan, const Tuning& tuning = {});
  explicit Executable(const GradientPlan& plan, const Tuning& tuning = {});

  [[nodiscard]] std::int64_t scratch_bytes() const noexcept { return scratch_bytes_; }
  void run(const Buffers& buffers, Stream stream) const;

 private:
  std::shared_ptr<const Program> program_;
  std::int64_t scratch_bytes_ = 0;
};

}  // namespace ndpad::cuda
