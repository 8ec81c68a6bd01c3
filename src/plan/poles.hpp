// The borders of the pole modes, as boxes of plain pads.
#pragma once

#include <optional>
#include <vector>

#include "plan/box.hpp"

namespace ndpad {

// The axis that crosses a pole, if any does.
std::optional<std::size_t> pole_axis(const Spec& spec);

// The rest of a box that has one.
Box between_poles(const Box& whole);

// Its pole borders with their corners, in the order to write them.
void add_pole_borders(std::vector<BoxCopy>& copies, const Box& whole, Device device);

}  // namespace ndpad
