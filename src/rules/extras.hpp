// What a spec's interior cells, channel fill and poles ask of an array.
#pragma once

#include "ndpad/spec.hpp"

namespace ndpad {

// `spec` has an axis for each of `shape`.
void check_extras(const Dims& shape, const Spec& spec);
void check_extra_values(DType dtype, const Spec& spec);

}  // namespace ndpad
