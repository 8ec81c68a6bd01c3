// A GradientPlan, ready to run on this processor.
#pragma once

#include <variant>
#include <vector>

#include "cpu/executable.hpp"
#include "cpu/gradient/folder.hpp"
#include "plan/gradient_plan.hpp"

namespace ndpad::cpu {

class GradientExecutable {
 public:
  GradientExecutable(GradientPlan&& plan, Isa isa);

  void run(Buffers buffers) const;

 private:
  struct Step {
    std::variant<Executable, Folder, SharePass> work;
    Place source;
    Place target;
    Place values;
  };

  Isa isa_;
  std::vector<Step> steps_;
  std::int64_t scratch_bytes_;
};

}  // namespace ndpad::cpu
