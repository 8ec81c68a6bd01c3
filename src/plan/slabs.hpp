// A pad of several steps, cut along its outer unpadded axes. Each slab then stays in one core's
// cache from its first step to its last.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ndpad/spec.hpp"
#include "ndpad/view.hpp"

namespace ndpad {

struct Slabs {
  struct Axis {
    std::int64_t count;  // The slabs along it.
    std::int64_t in_stride;
    std::int64_t out_stride;
  };
  struct Layouts {
    Layout input;
    Layout output;
  };

  std::vector<Axis> axes;  // The fastest first.
  Layouts usual;
  Layouts last;  // The last slab along axes[0], which may be thinner than the usual one.
  std::int64_t count = 1;
};

// Whether no other axis has a longer stride. A broadcast one counts as the slowest.
bool is_slowest(const Layout& layout, std::size_t axis);

// Nothing if the arrays are small, or have no such axes.
std::optional<Slabs> find_slabs(const Layout& input, const Spec& spec, const Layout& output);

}  // namespace ndpad
