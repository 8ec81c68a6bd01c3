// `negate`: the passes that change the sign of cells which were copied from across the globe.
#pragma once

#include <vector>

#include "plan/pad_plan.hpp"

namespace ndpad {

// Each cell is a line of its own with the stride 0, and so is its own `antisymmetric` border.
inline bool negates_in_place(const BorderPass& pass) {
  return pass.along.stride == 0 && pass.borders.front().side.mode == Mode::antisymmetric;
}

// The chosen channels among [begin, end) of an axis of this size: sorted, and counted from `begin`.
std::vector<std::int64_t> channels_within(const Negation& chosen, std::int64_t size,
                                          std::int64_t begin, std::int64_t end);

// For the mirror images in a pad's output, after the copying and before the computed borders.
std::vector<BorderPass> negate_beyond_poles(const Dims& shape, const Spec& spec,
                                            const Layout& output);

// For all of an array, in the chosen channels.
std::vector<BorderPass> negate_channels(const Negation& chosen, const Layout& array);

}  // namespace ndpad
