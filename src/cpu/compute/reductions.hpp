// The maximum, minimum and mean of lines.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/compute/lines.hpp"
#include "cpu/simd.hpp"

namespace ndpad::cpu {

// Stores the statistic of the first `cells` cells of each line in `results`, one after another.
// The result does not depend on the instruction set or the number of threads.
using Reduction = void (*)(Isa isa, Lines lines, std::int64_t cells, std::byte* results);

Reduction find_reduction(DType dtype, Mode mode);

}  // namespace ndpad::cpu
