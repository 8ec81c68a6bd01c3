#include "ndpad/scalar.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <optional>
#include <utility>
#include <variant>

#include "rules/fail.hpp"
#include "rules/numbers.hpp"

namespace ndpad {
namespace {

using Inexact = std::complex<long double>;
// Holds any number exactly. long double alone would not: on some platforms it is double.
using Number = std::variant<std::int64_t, std::uint64_t, Inexact>;

std::optional<Number> read_number(const Scalar& scalar) {
  std::optional<Number> number;
  visit_number(scalar.dtype(), [&]<class T>(std::type_identity<T>) {
    using Whole = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    using Holder = std::conditional_t<std::is_integral_v<T>, Whole, Inexact>;
    number = cast<Holder>(load<T>(scalar.bytes()));
  });
  return number;
}

template <class T, Integer Whole>
std::optional<T> convert(Whole value) {
  if constexpr (std::is_integral_v<T>) {
    constexpr auto lowest = static_cast<std::int64_t>(std::numeric_limits<T>::min());
    constexpr auto highest = static_cast<std::uint64_t>(std::numeric_limits<T>::max());
    if (std::cmp_less(value, lowest) || std::cmp_greater(value, highest)) return std::nullopt;
    return static_cast<T>(value);
  } else if constexpr (Half<T>) {
    const T result = narrow<T>(static_cast<long double>(value));
    return std::isinf(widen(result)) ? std::nullopt : std::optional(result);
  } else {
    return cast<T>(value);
  }
}

template <class T>
std::optional<T> convert(long double value) {
  if constexpr (std::is_integral_v<T>) {
    if (std::trunc(value) != value || value < -0x1p63L || value >= 0x1p64L) return std::nullopt;
    return value < 0 ? convert<T>(static_cast<std::int64_t>(value))
                     : convert<T>(static_cast<std::uint64_t>(value));
  } else {
    const T result = cast<T>(value);
    if (std::isinf(cast<long double>(result)) && !std::isinf(value)) return std::nullopt;
    return result;
  }
}

template <class T>
std::optional<T> convert(Inexact value) {
  const auto real = convert<Real<T>>(value.real());
  if constexpr (is_complex<T>) {
    const auto imag = convert<Real<T>>(value.imag());
    return real && imag ? std::optional(T(*real, *imag)) : std::nullopt;
  } else {
    return value.imag() == 0 ? real : std::nullopt;
  }
}

std::string describe(Integer auto value) { return std::to_string(value); }

std::string describe(Inexact value) {
  std::array<char, 64> text{};
  const int end = std::snprintf(text.data(), text.size(), "%.15Lg", value.real());
  if (value.imag() != 0) std::snprintf(text.data() + end, 32, "%+.15Lgj", value.imag());
  return text.data();
}

// An x87 long double has 10 bytes of value. The rest is zeroed, so equal values compare equal.
template <class T>
Scalar without_padding(T value) {
  std::array<std::byte, sizeof(T)> bytes{};
  constexpr std::size_t part = sizeof(Real<T>);
  constexpr bool x87 =
      std::is_floating_point_v<Real<T>> && std::numeric_limits<Real<T>>::digits == 64;
  for (std::size_t offset = 0; offset < sizeof(T); offset += part) {
    std::memcpy(&bytes[offset], reinterpret_cast<std::byte*>(&value) + offset, x87 ? 10 : part);
  }
  return {dtype_of<T>(), bytes.data()};
}

}  // namespace

Scalar Scalar::to(DType dtype) const {
  if (dtype == dtype_) return *this;
  if (dtype_ == DType{}) {
    return {dtype, std::string(static_cast<std::size_t>(dtype.size), '\0').data()};
  }
  const std::optional<Number> number = read_number(*this);
  if (!number || !is_number(dtype)) {
    fail(Fault::fill, "a fill of type ", dtype_, " does not convert to ", dtype);
  }
  Scalar result;
  visit_number(dtype, [&]<class T>(std::type_identity<T>) {
    const auto converted = std::visit([](auto value) { return convert<T>(value); }, *number);
    if (!converted) {
      fail(Fault::fill, dtype, " cannot hold the fill value ",
           std::visit([](auto value) { return describe(value); }, *number));
    }
    result = without_padding(*converted);
  });
  return result;
}

std::string to_string(DType dtype) {
  if (!is_number(dtype)) return join("opaque (", dtype.size, " bytes)");
  constexpr std::array names{"bool", "int", "uint", "float", "bfloat", "complex"};
  const char* name = names.at(static_cast<std::size_t>(dtype.kind));
  return dtype.kind == Kind::boolean ? name : join(name, dtype.size * 8);
}

}  // namespace ndpad
