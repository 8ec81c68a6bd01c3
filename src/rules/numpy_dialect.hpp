// What numpy.pad refuses although ndpad takes it, and NumPy's words for what both refuse.
#pragma once

#include "ndpad/spec.hpp"

namespace ndpad::numpy {

inline constexpr const char* negative_index = "index can't contain negative values";

void check(const Dims& input_shape, const Spec& spec);

}  // namespace ndpad::numpy
