// Element types.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>

namespace ndpad {

// The 16-bit floats, as bit patterns.
struct float16 {
  std::uint16_t bits;
};
struct bfloat16 {
  std::uint16_t bits;
};

enum class Kind : std::uint8_t {
  boolean,
  signed_integer,
  unsigned_integer,
  floating,
  bfloat,
  complex,
  opaque,  // Bytes of any size, for the copying modes only.
};

struct DType {
  Kind kind = Kind::opaque;
  std::int64_t size = 0;  // In bytes.

  friend bool operator==(const DType&, const DType&) = default;
};

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<std::complex<T>> = true;

template <class T>
constexpr DType dtype_of() {
  static_assert(std::is_trivially_copyable_v<T>, "ndpad copies elements as bytes");
  Kind kind = Kind::opaque;
  if constexpr (std::is_same_v<T, bool>) {
    kind = Kind::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    kind = std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer;
  } else if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, float16>) {
    kind = Kind::floating;
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    kind = Kind::bfloat;
  } else if constexpr (is_complex<T>) {
    kind = Kind::complex;
  }
  return {kind, sizeof(T)};
}

// NumPy's name for it: "uint8", "float32".
std::string to_string(DType dtype);

}  // namespace ndpad
