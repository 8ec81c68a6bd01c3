// All that the back end asks of CUDA. Nothing here waits for the device or moves data to it, so a
// graph can capture it. A call that fails throws.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda/launches/launch.hpp"
#include "ndpad/device.hpp"

namespace ndpad::cuda {

// Returns the device that was current.
int make_current(int device);

// These take effect in the order of the stream.
void* allocate(std::int64_t bytes, Stream stream);
void release(void* memory, Stream stream);
void enqueue(const Launch& launch, Pointers pointers, Stream stream);

// Calls `undo` after `work`, also if that throws. Unlike a destructor, `undo` may throw too.
template <class Work, class Undo>
void then_undo(Work work, Undo undo) {
  try {
    work();
  } catch (...) {
    undo();
    throw;
  }
  undo();
}

// Leaves the current device as it was.
template <class Work>
void on_device(int device, Work work) {
  const int previous = make_current(device);
  then_undo(work, [&] {
    if (previous != device) make_current(previous);
  });
}

}  // namespace ndpad::cuda
