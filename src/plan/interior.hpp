// A pad with cells between the input's, as boxes of plain pads.
#pragma once

#include <vector>

#include "plan/box.hpp"

namespace ndpad {

// The input cells that a spread axis shows, as a run, and the output index of the first.
struct Lattice {
  Run cells;
  std::int64_t index;
};
Lattice lattice_of(const AxisMap& axis, std::int64_t gap);

void add_spread(std::vector<BoxCopy>& copies, Box whole, Device device);

}  // namespace ndpad
