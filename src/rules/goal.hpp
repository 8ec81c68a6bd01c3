// The solver's steps, for the functions that put their own name on its errors.
#pragma once

#include <vector>

#include "ndpad/solve.hpp"

namespace ndpad {

// The goal's target, multiple or kernel. Throws unless just one of them is set.
const Dims& goal_values(const Goal& goal);

std::vector<Widths> reach_goal(const Dims& shape, const Goal& goal);

}  // namespace ndpad
