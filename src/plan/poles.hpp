// The borders of the pole modes, as boxes of plain pads.
#pragma once

#include <vector>

#include "plan/box.hpp"

namespace ndpad {

// For a box whose spec crosses a pole: the part that does not lie beyond either pole.
Box between_poles(const Box& whole);

// Adds the other parts, beyond the poles, with their corners. They must be written in this order.
void add_pole_borders(std::vector<BoxCopy>& copies, const Box& whole, Device device);

}  // namespace ndpad
