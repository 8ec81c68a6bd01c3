// Runs a WindowPlan on a GPU, which reads the starts from its own memory. Each call is one launch.
#pragma once

#include "cuda/executable.hpp"
#include "plan/windows.hpp"

namespace ndpad::cuda {

void cut_windows(const WindowPlan& plan, const WindowBuffers& buffers, Stream stream,
                 const Tuning& tuning = {});

void add_windows(const WindowPlan& plan, const WindowBuffers& buffers, Stream stream,
                 const Tuning& tuning = {});

}  // namespace ndpad::cuda
