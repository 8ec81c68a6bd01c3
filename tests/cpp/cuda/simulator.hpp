// A device on the CPU. It runs every thread of every block in turn, from one barrier to the next.
// The sanitizers stand in for the device's faults.
#pragma once

#include <cstring>

#include "cuda/kernels/kernel.hpp"

namespace ndpad::cuda {

class Block {
 public:
  Block(unsigned index, bool reversed) : index_(index), reversed_(reversed) {}

  [[nodiscard]] unsigned index() const { return index_; }

  // What memory holds before it is written.
  [[nodiscard]] static int garbage(bool reversed) { return reversed ? 0x5a : 0xff; }
  [[nodiscard]] int garbage() const { return garbage(reversed_); }

  template <class Work>
  void each(const Work& work) const {
    run([](const void* erased, unsigned thread) { (*static_cast<const Work*>(erased))(thread); },
        &work);
  }

  template <class Work>
  void finally(const Work& work) const {
    each(work);
    ended_ = true;
  }

 private:
  void run(void (*call)(const void*, unsigned), const void* work) const;

  unsigned index_;
  bool reversed_;
  mutable bool ended_ = false;
};

using SimulatedKernel = void (*)(const Block&, const void* parameters, Pointers);

template <class Kernel>
Entry<typename Kernel::Parameters> entry() {
  using Shared = typename Kernel::Shared;
  static_assert(sizeof(Shared) <= most_shared_bytes);
  const SimulatedKernel function = [](const Block& block, const void* given, Pointers pointers) {
    Shared shared;
    std::memset(static_cast<void*>(&shared), block.garbage(), sizeof(Shared));
    Kernel::run(block, *static_cast<const typename Kernel::Parameters*>(given), pointers, shared);
  };
  return {reinterpret_cast<const void*>(function)};
}

}  // namespace ndpad::cuda
