// Where a plan runs.
#pragma once

#include <cstdint>

namespace ndpad {

enum class Device : std::uint8_t { cpu, cuda };

namespace cuda {

// Work is queued on the stream, and the call returns without waiting for it.
struct Stream {
  int device = 0;
  void* handle = nullptr;  // A cudaStream_t of that device.
};

// Whether this build has the CUDA back end.
bool built();

// 0 without that back end, a driver or a GPU.
int device_count();

}  // namespace cuda
}  // namespace ndpad
