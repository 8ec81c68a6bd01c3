// Turns a kernel into a __global__ function. The tests' simulator brings its own Block and entry().
#pragma once

#include "cuda/kernels/kernel.hpp"

#ifdef __CUDACC__
namespace ndpad::cuda {

class Block {
 public:
  NDPAD_DEVICE unsigned index() const { return blockIdx.x; }

  template <class Work>
  NDPAD_DEVICE void each(Work work) const {
    work(threadIdx.x);
    __syncthreads();
  }

  // Without the barrier, so nothing may follow it.
  template <class Work>
  NDPAD_DEVICE void finally(Work work) const {
    work(threadIdx.x);
  }
};

// A kernel can name the blocks that a multiprocessor should hold. Left to itself, ptxas spills
// registers to fit one more.
template <class Kernel>
constexpr int resident_blocks() {
  if constexpr (requires { Kernel::resident_blocks; }) return Kernel::resident_blocks;
  return 0;
}

// Without __grid_constant__, indexing an array in the parameters would copy them all to the stack.
template <class Kernel>
__global__ void __launch_bounds__(block_threads, resident_blocks<Kernel>())
    run_kernel(const __grid_constant__ typename Kernel::Parameters parameters, Pointers pointers) {
  __shared__ typename Kernel::Shared shared;
  Kernel::run(Block{}, parameters, pointers, shared);
}

template <class Kernel>
Entry<typename Kernel::Parameters> entry() {
  return {reinterpret_cast<const void*>(&run_kernel<Kernel>)};
}

}  // namespace ndpad::cuda
#endif
