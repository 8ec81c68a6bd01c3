// From a run-time element type to a C++ one, and between C++ ones.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "ndpad/dtype.hpp"
#include "rules/half.hpp"
#include "rules/host_device.hpp"

namespace ndpad {

template <class... Types, class Visitor>
bool visit_among(DType dtype, Visitor& visitor) {
  return ((dtype == dtype_of<Types>() && (visitor(std::type_identity<Types>{}), true)) || ...);
}

// Calls visitor(std::type_identity<T>) with the number type of `dtype`. False if it has none.
template <class Visitor>
bool visit_number(DType dtype, Visitor visitor) {
  return visit_among<float, double, std::uint8_t, std::int8_t, std::uint16_t, std::int16_t,
                     std::uint32_t, std::int32_t, std::uint64_t, std::int64_t, bool, float16,
                     bfloat16, long double, std::complex<float>, std::complex<double>,
                     std::complex<long double>>(dtype, visitor);
}

inline bool is_number(DType dtype) {
  return visit_number(dtype, [](auto /*type*/) {});
}

inline bool is_signed(DType dtype) {
  return is_number(dtype) && dtype.kind != Kind::boolean && dtype.kind != Kind::unsigned_integer;
}

constexpr bool has_nan(DType dtype) {
  return dtype.kind == Kind::floating || dtype.kind == Kind::bfloat || dtype.kind == Kind::complex;
}

template <class T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

// Where integers wrap around, their sign makes no difference, so one kernel serves both.
template <class T>
using Wrapping =
    typename std::conditional_t<Integer<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <class T>
struct Parts {
  using Real = T;
  using Wide = std::conditional_t<std::is_same_v<T, long double>, long double, double>;
};
template <class T>
struct Parts<std::complex<T>> {
  using Real = T;
  using Wide = std::complex<typename Parts<T>::Wide>;
};

// The type of a complex number's parts, and any other type itself.
template <class T>
using Real = typename Parts<T>::Real;

// T at double precision or more.
template <class T>
using Wide = typename Parts<T>::Wide;

// Elements may be unaligned, and a bool's byte may hold any value.
template <class T>
T load(const std::byte* address) {
  if constexpr (std::is_same_v<T, bool>) {
    return *address != std::byte{0};
  } else if constexpr (is_complex<T>) {
    return {load<Real<T>>(address), load<Real<T>>(address + sizeof(T) / 2)};
  } else if constexpr (Half<T>) {
    return {load<std::uint16_t>(address)};  // Compilers do not vectorise loads of structs.
  } else {
    T value;
    std::memcpy(&value, address, sizeof(T));
    return value;
  }
}

template <class T>
void store(std::byte* address, T value) {
  if constexpr (Half<T>) {
    store(address, value.bits);
  } else if constexpr (is_complex<T>) {
    store(address, value.real());
    store(address + sizeof(T) / 2, value.imag());
  } else {
    std::memcpy(address, &value, sizeof(T));
  }
}

// Rounds to a float, and wraps between integers. From a float to an integer it truncates, and the
// value must be in range, except that 2^63 and 2^64 (the largest integers, rounded) saturate.
template <class To, class From>
NDPAD_HOST_DEVICE constexpr To cast(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (Half<From>) {
    return cast<To>(widen(value));
  } else if constexpr (is_complex<To> && is_complex<From>) {
    return {cast<Real<To>>(value.real()), cast<Real<To>>(value.imag())};
  } else if constexpr (is_complex<To>) {
    return {cast<Real<To>>(value), 0};
  } else if constexpr (Half<To>) {
    return narrow<To>(cast<std::conditional_t<std::is_integral_v<From>, double, From>>(value));
  } else if constexpr (Integer<To> && sizeof(To) == 8 && !std::is_integral_v<From>) {
    constexpr To largest = std::numeric_limits<To>::max();
    return value >= static_cast<From>(largest) ? largest : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class T>
NDPAD_HOST_DEVICE constexpr bool is_nan(T value) {
  return !(value == value);  // NOLINT(misc-redundant-expression)
}

template <class T>
NDPAD_HOST_DEVICE constexpr T quiet_nan() {
  return cast<T>(std::numeric_limits<float>::quiet_NaN());
}

}  // namespace ndpad
