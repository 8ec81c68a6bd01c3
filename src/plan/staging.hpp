// Where a crop removes cells that a computed border reads, a pad goes in stages.
#pragma once

#include "ndpad/spec.hpp"

namespace ndpad {

// The second applies to the result of the first.
struct Stages {
  // With all the work in the first.
  explicit Stages(const Spec& spec);

  Spec first;
  Spec rest;
};

// One stage is enough if `rest` crops nothing.
Stages split_stages(const Dims& shape, const Spec& spec);

// About how many cells of temporary memory all the stages take.
double staged_cells(const Dims& shape, const Spec& spec);

}  // namespace ndpad
