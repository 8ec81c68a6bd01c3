// A result that owns its memory.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "ndpad/view.hpp"

namespace ndpad {

class Array {
 public:
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  Array(Array&&) noexcept = default;
  Array& operator=(Array&&) noexcept = default;
  ~Array() = default;

  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  [[nodiscard]] const Dims& shape() const noexcept { return layout_.shape; }
  [[nodiscard]] void* data() const noexcept { return memory_.get(); }
  [[nodiscard]] View view() const { return {data(), layout_}; }
  operator ConstView() const { return view(); }

  // All the elements, in memory order. Throws if T is not the element type.
  template <class T>
  [[nodiscard]] std::span<T> values() const {
    return {static_cast<T*>(data()), checked_size(dtype_of<std::remove_const_t<T>>())};
  }

  // Throws if T is not the element type, or the index is outside the shape.
  template <class T>
  [[nodiscard]] T& at(const Dims& index) const {
    return values<T>()[checked_position(index)];
  }

 private:
  friend class Join;
  friend class Plan;
  friend class WindowCall;
  explicit Array(const Layout& dense_layout);

  [[nodiscard]] std::size_t checked_size(DType dtype) const;
  [[nodiscard]] std::size_t checked_position(const Dims& index) const;

  Layout layout_;
  std::unique_ptr<void, void (*)(void*)> memory_;
};

}  // namespace ndpad
