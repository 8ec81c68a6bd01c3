// Where a crop removes cells that a computed border reads, a pad goes in steps through a little
// temporary memory.
#pragma once

#include "plan/pad_plan.hpp"

namespace ndpad {

// For a spec without `empty` borders, and an output that has cells.
PadPlan plan_cropped(const Layout& input, const Spec& spec, const Layout& output, Device device,
                     std::int64_t stage_bytes);

}  // namespace ndpad
