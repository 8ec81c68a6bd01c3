// Writes an output tile by tile of its input.
#pragma once

#include "cpu/copy/schedule.hpp"

namespace ndpad::cpu {

// `input` is the first element, after any crop.
void run_tiles(const Schedule& schedule, const std::byte* input, std::byte* output, Stores stores,
               int workers);

}  // namespace ndpad::cpu
