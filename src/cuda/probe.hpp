// What the library and ndpad.info() need of the probe, beside the public obstacle().
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ndpad/runtime.hpp"

namespace ndpad::cuda {

inline void check_usable(std::string_view operation, int device) {
  const std::string reason = obstacle(device);
  if (!reason.empty()) throw std::runtime_error(std::string(operation) + ": " + reason);
}

struct Survey {
  struct Gpu {
    std::string name;
    std::string obstacle;
  };

  std::string obstacle;  // What stops the kernels on any GPU.
  std::vector<Gpu> gpus;
};

// All of the machine's GPUs, as nvidia-smi lists them. Unlike obstacle(), it creates no context
// and tries no PTX. It starts CUDA, which a forked child then cannot use, only if NVML is missing.
Survey survey();

}  // namespace ndpad::cuda
