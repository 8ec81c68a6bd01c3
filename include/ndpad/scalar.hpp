// One value of any element type.
#pragma once

#include <cstddef>
#include <string>

#include "ndpad/dtype.hpp"

namespace ndpad {

// Keeps the type that it was given, so it is converted only once, to the array's type.
class Scalar {
 public:
  // All bits zero, in whichever type is asked for.
  Scalar() = default;

  template <class T>
  requires(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T>)
      Scalar(const T& value)
      : Scalar(dtype_of<T>(), &value) {}

  Scalar(DType dtype, const void* bytes)
      : dtype_(dtype),
        bytes_(static_cast<const char*>(bytes), static_cast<std::size_t>(dtype.size)) {}

  [[nodiscard]] DType dtype() const noexcept { return dtype_; }
  [[nodiscard]] const std::byte* bytes() const noexcept {
    return reinterpret_cast<const std::byte*>(bytes_.data());
  }

  // Rounds to a float type. Throws where the type cannot hold the value, as with 300 in uint8,
  // 4.5 in an integer or 1e6 in float16.
  [[nodiscard]] Scalar to(DType dtype) const;

  friend bool operator==(const Scalar&, const Scalar&) = default;

 private:
  DType dtype_;
  std::string bytes_;
};

}  // namespace ndpad
