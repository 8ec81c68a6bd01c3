// Where the input's cells lie in a pad that has interior cells between them.
#pragma once

#include <vector>

#include "plan/box.hpp"

namespace ndpad {

// The input cells that a spread axis shows, as a run, and the output index of the first.
struct Lattice {
  Run cells;
  std::int64_t index;
};
// `axis.size` counts only the input's cells, and not the `gap` cells between each two.
Lattice lattice_of(const AxisMap& axis, std::int64_t gap);

// For kernels that take no gaps: fills the whole box, and then copies the input's cells into it.
void add_fill_and_lattice(std::vector<BoxCopy>& copies, Box whole, Device device);

}  // namespace ndpad
