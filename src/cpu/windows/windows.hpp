// Runs a WindowPlan. Both functions check the starts before they write.
#pragma once

#include "plan/windows.hpp"

namespace ndpad::cpu {

void cut_windows(const WindowPlan& plan, const WindowBuffers& buffers);

void add_windows(const WindowPlan& plan, const WindowBuffers& buffers);

}  // namespace ndpad::cpu
