#include "cuda/windows.hpp"

#include "rules/fail.hpp"

namespace ndpad::cuda {

void cut_windows(const WindowPlan& /*plan*/, const WindowBuffers& /*buffers*/, Stream /*stream*/) {
  fail(Fault::value, "has no kernel for a GPU");
}

void add_windows(const WindowPlan& /*plan*/, const WindowBuffers& /*buffers*/, Stream /*stream*/) {
  fail(Fault::value, "has no kernel for a GPU");
}

}  // namespace ndpad::cuda
