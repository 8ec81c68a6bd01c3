// The choice of instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ndpad::cpu {

// Best first.
enum class Isa : std::uint8_t { avx512_vbmi, avx512, avx2, ssse3, neon, portable };

// One entry for each Isa, null where the build has no code for it.
template <class Function>
using PerIsa = std::array<Function*, 6>;

Isa current_isa();

template <class Function>
Function& for_isa(const PerIsa<Function>& table, Isa isa) {
  return *table.at(static_cast<std::size_t>(isa));
}

}  // namespace ndpad::cpu
