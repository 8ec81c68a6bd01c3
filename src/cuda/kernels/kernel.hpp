// What a kernel is. The same source runs on a device and, in the tests, on a simulated one.
//
// A kernel is a class with a `Parameters` type, a `Shared` type for its shared memory, and
//
//   static void run(const Block&, const Parameters&, Pointers, Shared&);
//
// run() describes a whole block. Its threads work inside Block::each(), which ends in a barrier.
// Outside of that it must not touch memory, and so every thread takes the same way through it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "rules/host_device.hpp"

#ifdef __CUDACC__
#define NDPAD_DEVICE __device__ __forceinline__
#define NDPAD_UNROLLED _Pragma("unroll")
#define NDPAD_ROLLED _Pragma("unroll 1")
#define NDPAD_BY_EIGHTS _Pragma("unroll 8")
#else
#define NDPAD_DEVICE inline
#define NDPAD_UNROLLED
#define NDPAD_ROLLED
#define NDPAD_BY_EIGHTS
#endif

namespace ndpad::cuda {

inline constexpr unsigned block_threads = 256;

// CUDA's limits, on every device since Volta.
inline constexpr std::int64_t most_blocks = 0x7fffffff;
inline constexpr std::size_t most_parameter_bytes = 32764;
inline constexpr std::size_t most_shared_bytes = 48 << 10;

// Apart from the parameters, so that those are built once for all runs.
struct Pointers {
  const std::byte* source;
  std::byte* target;
  std::byte* scratch;
  const std::byte* values;
};

struct NoShared {};

// Defined in device.cuh, or by the simulator.
class Block;

// A compiled kernel.
template <class Parameters>
struct Entry {
  const void* function = nullptr;
};

}  // namespace ndpad::cuda
