// Reduces a copy to as few axes as its strides allow.
#pragma once

#include "plan/copy_plan.hpp"

namespace ndpad {

// Merges the unpadded axes from `first` on that continue each other, or the element.
void merge_axes(CopyPlan& plan, std::size_t first);

}  // namespace ndpad
