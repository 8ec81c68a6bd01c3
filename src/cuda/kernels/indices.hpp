// Index arithmetic. A GPU has no instruction that divides integers, so the host prepares divisors.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "cuda/kernels/kernel.hpp"

namespace ndpad::cuda {

// Kernels index with one of these, and keep every index below half its range.
using Narrow = std::uint32_t;
using Broad = std::uint64_t;

// Negative numbers wrap around.
template <class Index>
NDPAD_DEVICE std::make_signed_t<Index> as_signed(Index number) {
  return static_cast<std::make_signed_t<Index>>(number);
}

template <class Index>
NDPAD_DEVICE Index high_product(Index a, Index b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Index) == 4) {
    return __umulhi(a, b);
  } else {
    return __umul64hi(a, b);
  }
#else
  return static_cast<Index>(__uint128_t{a} * b >> 8 * sizeof(Index));
#endif
}

template <class T>
NDPAD_DEVICE T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
NDPAD_DEVICE T greater(T a, T b) {
  return a < b ? b : a;
}

template <std::size_t count, class Index>
NDPAD_DEVICE std::array<Index, count> sequence(Index first, Index step) {
  std::array<Index, count> numbers;
  NDPAD_UNROLLED
  for (unsigned i = 0; i < count; ++i) numbers[i] = first + i * step;
  return numbers;
}

// Granlund and Montgomery's method.
template <class Index>
struct Divisor {
  Index value = 1;
  Index multiplier = 1;
  unsigned shift = 0;

  Divisor() = default;
  explicit Divisor(std::int64_t divisor)
      : value(static_cast<Index>(divisor)), shift(std::bit_width(Index{value - 1})) {
    const __uint128_t excess = (__uint128_t{1} << shift) - value;
    multiplier = static_cast<Index>((excess << 8 * sizeof(Index)) / value + 1);
  }

  NDPAD_DEVICE Index quotient(Index number) const {
    return (high_product(number, multiplier) + number) >> shift;
  }
  NDPAD_DEVICE Index remainder(Index number) const { return number - quotient(number) * value; }

  // Returns the remainder, and leaves the quotient in `number`.
  NDPAD_DEVICE Index take(Index& number) const {
    const Index whole = number;
    number = quotient(whole);
    return whole - number * value;
  }
};

// One multiplication is enough where the divisor and the number are below 2^15.
struct SmallDivisor {
  Narrow value = 1;
  Narrow multiplier = Narrow{1} << 31;

  SmallDivisor() = default;
  explicit SmallDivisor(std::int64_t divisor)
      : value(static_cast<Narrow>(divisor)), multiplier(((Narrow{1} << 31) - 1) / value + 1) {}

  NDPAD_DEVICE Narrow quotient(Narrow number) const { return high_product(2 * number, multiplier); }
  NDPAD_DEVICE Narrow take(Narrow& number) const {
    const Narrow whole = number;
    number = quotient(whole);
    return whole - number * value;
  }
};

}  // namespace ndpad::cuda
