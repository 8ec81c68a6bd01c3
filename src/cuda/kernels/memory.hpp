// Loads and stores. A device faults on one that is not aligned to its own size.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cuda/kernels/kernel.hpp"

namespace ndpad::cuda {

inline constexpr unsigned vector_bytes = 16;

struct alignas(vector_bytes) Vector {
  std::array<std::uint32_t, 4> words;
};

// So many bytes, moved by one instruction.
template <unsigned size>
using Unit =
    std::conditional_t<size <= 2, std::conditional_t<size == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<size == 4, std::uint32_t,
                                          std::conditional_t<size == 8, std::uint64_t, Vector>>>;

template <class T>
NDPAD_DEVICE T read(const std::byte* address) {
  return *reinterpret_cast<const T*>(address);
}

// From device memory that no thread of this launch writes, so stores need not wait for it.
template <class T>
NDPAD_DEVICE T read_input(const std::byte* address) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == vector_bytes) {
    const uint4 words = __ldg(reinterpret_cast<const uint4*>(address));
    return {{words.x, words.y, words.z, words.w}};
  } else {
    return __ldg(reinterpret_cast<const T*>(address));
  }
#else
  return read<T>(address);
#endif
}

template <class T>
NDPAD_DEVICE void write(std::byte* address, T value) {
  *reinterpret_cast<T*>(address) = value;
}

NDPAD_DEVICE unsigned misalignment(const std::byte* address, unsigned size) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address)) % size;
}

// The 32 bits from bit `shift` on, which is below 32.
NDPAD_DEVICE std::uint32_t funnel(std::uint32_t low, std::uint32_t high, unsigned shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, shift);
#else
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> shift);
#endif
}

// Sets one unit of a vector, in which it must be zero so far.
template <class T>
NDPAD_DEVICE void put_lane(Vector& vector, unsigned lane, T value) {
  if constexpr (sizeof(T) == 16) {
    vector = value;
  } else if constexpr (sizeof(T) == 8) {
    vector.words[2 * lane] = static_cast<std::uint32_t>(value);
    vector.words[2 * lane + 1] = static_cast<std::uint32_t>(value >> 32);
  } else {
    vector.words[lane * sizeof(T) / 4] |= std::uint32_t{value} << lane * sizeof(T) % 4 * 8;
  }
}

template <class T>
NDPAD_DEVICE Vector pack(const std::array<T, vector_bytes / sizeof(T)>& values) {
  Vector vector{};
  NDPAD_UNROLLED
  for (unsigned lane = 0; lane < values.size(); ++lane) put_lane(vector, lane, values[lane]);
  return vector;
}

template <class T>
NDPAD_DEVICE T get_lane(const Vector& vector, unsigned lane) {
  if constexpr (sizeof(T) == 16) {
    return vector;
  } else if constexpr (sizeof(T) == 8) {
    return std::uint64_t{vector.words[2 * lane + 1]} << 32 | vector.words[2 * lane];
  } else {
    return static_cast<T>(vector.words[lane * sizeof(T) / 4] >> lane * sizeof(T) % 4 * 8);
  }
}

}  // namespace ndpad::cuda
