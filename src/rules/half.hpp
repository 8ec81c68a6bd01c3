// Conversions and arithmetic for the 16-bit floats. Each operation rounds once, as NumPy's do.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "ndpad/dtype.hpp"
#include "rules/host_device.hpp"

namespace ndpad {

template <class T>
concept Half = std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>;

NDPAD_HOST_DEVICE constexpr float widen(bfloat16 value) {
  return std::bit_cast<float>(std::uint32_t{value.bits} << 16);
}

// Selects in place of branches, so that loops over it vectorise.
NDPAD_HOST_DEVICE constexpr float widen(float16 value) {
  const std::uint32_t sign = (value.bits & 0x8000U) << 16;
  const std::uint32_t magnitude = value.bits & 0x7fffU;
  const std::uint32_t exponent_shift = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
  const std::uint32_t normal = (magnitude << 13) + (exponent_shift << 23);
  const float subnormal = static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F;
  return std::bit_cast<float>(
      sign | (magnitude < 0x400 ? std::bit_cast<std::uint32_t>(subnormal) : normal));
}

// Drops the low `count` bits, to nearest with ties to even.
NDPAD_HOST_DEVICE constexpr std::uint32_t round_off(std::uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

template <Half T>
NDPAD_HOST_DEVICE constexpr T narrow(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffffU;
  const bool nan = magnitude > 0x7f800000U;
  std::uint32_t result = 0;
  if constexpr (std::is_same_v<T, bfloat16>) {
    result = nan ? 0x7fc0 : round_off(magnitude, 16);
  } else {
    const std::uint32_t normal = round_off(magnitude - ((127U - 15) << 23), 13);
    // The last place of 0.5 is 2^-24, so the addition rounds to a subnormal float16.
    const std::uint32_t subnormal =
        std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U;
    const std::uint32_t rounded = magnitude < 0x38800000U ? subnormal : normal;
    result = nan ? 0x7e00 : (rounded < 0x7c00 ? rounded : 0x7c00);
  }
  return {static_cast<std::uint16_t>(result | ((bits >> 16) & 0x8000U))};
}

// Goes through float by rounding to odd, which leaves the final rounding as the only one.
template <Half T, class Wide>
NDPAD_HOST_DEVICE constexpr T narrow(Wide value) {
  const auto nearest = static_cast<float>(value);
  // In floats alone, so that loops over it vectorise well. Scaling keeps a tiny error from
  // vanishing.
  const auto error = static_cast<float>((value - nearest) * Wide{0x1p100});
  const float outward = nearest < 0 ? -error : error;
  const std::uint32_t overshot = outward < 0 && nearest != 0 ? 1 : 0;
  const std::uint32_t inexact = outward < 0 || outward > 0 ? 1 : 0;
  return narrow<T>(
      std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - overshot) | inexact));
}

template <Half T>
NDPAD_HOST_DEVICE constexpr T operator+(T a, T b) {
  return narrow<T>(widen(a) + widen(b));
}

template <Half T>
NDPAD_HOST_DEVICE constexpr T operator-(T a, T b) {
  return narrow<T>(widen(a) - widen(b));
}

template <Half T>
NDPAD_HOST_DEVICE constexpr T operator*(T a, T b) {
  return narrow<T>(widen(a) * widen(b));
}

template <Half T>
NDPAD_HOST_DEVICE constexpr T operator/(T a, T b) {
  return narrow<T>(widen(a) / widen(b));
}

template <Half T>
NDPAD_HOST_DEVICE constexpr bool operator==(T a, T b) {
  return widen(a) == widen(b);
}

}  // namespace ndpad
