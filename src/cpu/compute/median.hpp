// The medians of lines.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/compute/lines.hpp"
#include "cpu/simd.hpp"

namespace ndpad::cpu {

// As a Reduction, with median_scratch_bytes() of aligned memory to sort in.
using Median = void (*)(Lines lines, std::int64_t cells, std::byte* results, std::byte* scratch);

Median find_median(Isa isa, DType dtype);

// Longer lines are read several times instead of being copied.
inline constexpr std::int64_t most_median_bytes = std::int64_t{16} << 20;

// Room for one line, or for several short ones.
constexpr std::int64_t median_scratch_bytes(std::int64_t cells, std::int64_t element_size) {
  const std::int64_t line = std::min(cells * element_size, most_median_bytes);
  return (std::max(line, std::min<std::int64_t>(line * 64, 1 << 18)) + 127) / 128 * 128;
}

}  // namespace ndpad::cpu
