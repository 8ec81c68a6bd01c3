// One launch of a kernel, prepared once and run many times.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "cuda/kernels/kernel.hpp"
#include "rules/fail.hpp"

namespace ndpad::cuda {

// Tests change these, so that small arrays take the ways of large ones.
struct Tuning {
  std::int64_t busy_threads = 1 << 17;  // Enough to keep a device's memory busy.
  // From here on indices are 64 bits wide. The gap is for the idle threads of a last block.
  std::int64_t narrow_limit = (std::int64_t{1} << 31) - (1 << 20);
};

// In one of the buffers of a run.
struct Address {
  int buffer = 0;
  std::int64_t offset = 0;

  Address operator+(std::int64_t bytes) const { return {buffer, offset + bytes}; }
};

struct Addresses {
  Address source;
  Address target;
  Address scratch{};
};

// Powers of two, up to 16.
struct Alignment {
  std::int64_t source = 1;
  std::int64_t target = 1;
};

struct Launch {
  template <class Parameters>
  Launch(Entry<Parameters> entry, std::int64_t blocks, const Parameters& parameters, Addresses at)
      : function(entry.function),
        blocks(blocks),
        parameters(std::make_shared<const Parameters>(parameters)),
        at(at) {
    static_assert(sizeof(Parameters) + sizeof(Pointers) <= most_parameter_bytes);
    if (blocks > most_blocks) {
      fail(Fault::value, "the array needs ", blocks, " blocks, and so more memory than a GPU has");
    }
  }

  const void* function;
  std::int64_t blocks;
  std::shared_ptr<const void> parameters;
  Addresses at;
  Alignment needs{};
  // Makes the launch that takes this one's place where the pointers are less aligned.
  std::function<Launch(Alignment)> replan{};
};

constexpr std::int64_t divide_up(std::int64_t amount, std::int64_t size) {
  return (amount + size - 1) / size;
}

// The largest power of two, up to 16, that divides `bits`.
constexpr std::int64_t alignment_of(std::int64_t bits) { return (bits | 16) & -(bits | 16); }

}  // namespace ndpad::cuda
