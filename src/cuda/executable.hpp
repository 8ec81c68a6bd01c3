// A plan, ready to run on a GPU. Making one calls no CUDA function.
#pragma once

#include <cstdint>
#include <memory>

#include "ndpad/plan.hpp"
#include "plan/gradient_plan.hpp"
#include "plan/pad_plan.hpp"

namespace ndpad::cuda {

class Executable {
 public:
  explicit Executable(const PadPlan& plan);
  explicit Executable(const GradientPlan& plan);

  [[nodiscard]] std::int64_t scratch_bytes() const noexcept { return scratch_bytes_; }
  void run(const Buffers& buffers, Stream stream) const;

 private:
  struct Launches;
  std::shared_ptr<const Launches> launches_;
  std::int64_t scratch_bytes_ = 0;
};

}  // namespace ndpad::cuda
