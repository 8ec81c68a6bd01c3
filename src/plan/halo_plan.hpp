// The borders of a padded array, from its own body: boxes axis by axis, then the passes of a pad.
#pragma once

#include <variant>
#include <vector>

#include "plan/pad_plan.hpp"
#include "plan/sweep.hpp"

namespace ndpad {

// Steps in their order, which read and write only the array. A GPU gets exactly one PadPlan.
using HaloPlan = std::vector<std::variant<PadPlan, Sweep>>;

// The arguments have passed the checks in plan/request.hpp.
HaloPlan plan_halo(const Layout& array, const Spec& spec, Device device = Device::cpu);

}  // namespace ndpad
