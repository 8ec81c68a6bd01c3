// The body of a padded array: the cells that hold the input.
#pragma once

#include "ndpad/spec.hpp"

namespace ndpad {

// As input_shape(), but it also throws for a negative width, whose cells are gone.
Dims body_shape(const Dims& padded_shape, const Spec& spec);

// Throws unless the borders of an array of this shape can be written in place.
void check_halo(const Dims& padded_shape, const Spec& spec);

}  // namespace ndpad
