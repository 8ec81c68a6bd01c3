// The copying of a pad, as boxes of the output.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/copy_plan.hpp"

namespace ndpad {

struct BoxCopy {
  CopyPlan plan;
  std::int64_t target_offset = 0;
  // If set, the box is read from the output at this offset, in place of the input.
  std::optional<std::int64_t> source_offset{};
};

// Usually one box. Changing the memory order is slow, so in that case the wide borders of outer
// axes follow as boxes of their own, copied from the part of the output that is already there.
std::vector<BoxCopy> plan_copies(const Layout& input, const Spec& spec, const Layout& output);

}  // namespace ndpad
