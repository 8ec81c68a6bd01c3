// Strided arrays in memory that the caller owns.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ndpad/dims.hpp"
#include "ndpad/dtype.hpp"

namespace ndpad {

// The memory order of a result.
enum class Order : std::uint8_t {
  keep,     // The input's order of axes.
  c,        // Last axis fastest.
  fortran,  // First axis fastest.
};

struct Layout {
  DType dtype;
  Dims shape;
  Dims strides;  // In bytes. Any values: negative, zero or unaligned.

  // Without gaps, last axis fastest.
  static Layout contiguous(DType dtype, const Dims& shape);

  friend bool operator==(const Layout&, const Layout&) = default;
};

struct ConstView {
  const void* data = nullptr;  // The element at index (0, 0, ...).
  Layout layout;
};

struct View {
  void* data = nullptr;
  Layout layout;

  operator ConstView() const { return {data, layout}; }
};

template <class T>
using ViewOf = std::conditional_t<std::is_const_v<T>, ConstView, View>;

template <class T>
ViewOf<T> view(T* data, const Dims& shape) {
  return {data, Layout::contiguous(dtype_of<std::remove_const_t<T>>(), shape)};
}

// Here the strides count elements, as pointer arithmetic does.
template <class T>
ViewOf<T> view(T* data, const Dims& shape, Dims strides) {
  for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(sizeof(T));
  return {data, {dtype_of<std::remove_const_t<T>>(), shape, strides}};
}

}  // namespace ndpad
