// Runs a Schedule.
#pragma once

#include <cstddef>

#include "cpu/copy/schedule.hpp"

namespace ndpad::cpu {

void run_copy(const Schedule& schedule, const std::byte* input, std::byte* output, Stores stores,
              int workers);

}  // namespace ndpad::cpu
