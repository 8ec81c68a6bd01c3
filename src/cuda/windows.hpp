// Runs a WindowPlan on a GPU, which reads the starts from its own memory.
#pragma once

#include "ndpad/device.hpp"
#include "plan/windows.hpp"

namespace ndpad::cuda {

void cut_windows(const WindowPlan& plan, const WindowBuffers& buffers, Stream stream);

void add_windows(const WindowPlan& plan, const WindowBuffers& buffers, Stream stream);

}  // namespace ndpad::cuda
