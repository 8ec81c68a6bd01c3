// Runs a SharePass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/simd.hpp"
#include "plan/gradient_plan.hpp"

namespace ndpad::cpu {

// The element (0, 0, ...) of each array of the pass.
struct ShareArrays {
  const std::byte* sums;
  const std::byte* values;
  std::byte* target;
};

void add_shares(const SharePass& pass, ShareArrays arrays, std::span<std::byte> scratch, Isa isa);
std::int64_t share_scratch_bytes(const SharePass& pass);

}  // namespace ndpad::cpu
