// The copying of a pad, as boxes of the output.
#pragma once

#include <vector>

#include "plan/box.hpp"

namespace ndpad {

// Usually one box. Poles take more, and so do wide borders or interior cells in a change of order.
std::vector<BoxCopy> plan_copies(const Layout& input, const Spec& spec, const Layout& output,
                                 Device device);

}  // namespace ndpad
