// Any CopyPlan as one launch.
#pragma once

#include "cuda/launches/launch.hpp"
#include "plan/copy_plan.hpp"

namespace ndpad::cuda {

// The plan has an axis.
Launch copy_launch(CopyPlan plan, Address source, Address target, const Tuning& tuning);

}  // namespace ndpad::cuda
