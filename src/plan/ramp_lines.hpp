// The lines that decide how a ramp rounds (see Ramp::any_flat). A crop does not change them.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ndpad/spec.hpp"
#include "ndpad/view.hpp"

namespace ndpad {

// The narrowest widths of the other axes that give each different line of this ramp.
// Nothing if the lines make no difference, or if they are too many to search and the elements are
// floats, whose last place is then all that can differ. Integers are refused in that case.
std::optional<std::vector<Widths>> ramp_lines(const Layout& input, const Spec& spec,
                                              std::size_t axis, const Side& ramp);

}  // namespace ndpad
