// One number per axis: a shape, strides or an index.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <ranges>
#include <string>

#include "ndpad/error.hpp"

namespace ndpad {

inline constexpr std::size_t max_rank = 64;

// Stored inline, and only the entries in use are copied, so small calls stay off the heap.
class Dims {
 public:
  Dims() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero all 64 entries.
  Dims(std::initializer_list<std::int64_t> values) { append(values); }
  template <std::ranges::range Range>
  explicit Dims(const Range& values) {
    append(values);
  }
  Dims(const Dims& other) noexcept { *this = other; }
  Dims& operator=(const Dims& other) noexcept {
    size_ = other.size_;
    // A copy of a fixed length is a few moves, where one of any length has a slow start.
    std::memmove(values_.data(), other.values_.data(), usual_rank * sizeof(std::int64_t));
    for (std::size_t i = usual_rank; i < size_; ++i) values_[i] = other.values_[i];
    return *this;
  }

  void push_back(std::int64_t value) {
    if (size_ == max_rank) throw Error(Fault::value, "pad", "an array can have at most 64 axes");
    values_[size_++] = value;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  std::int64_t* begin() noexcept { return values_.data(); }
  std::int64_t* end() noexcept { return begin() + size_; }
  [[nodiscard]] const std::int64_t* begin() const noexcept { return values_.data(); }
  [[nodiscard]] const std::int64_t* end() const noexcept { return begin() + size_; }
  std::int64_t& operator[](std::size_t axis) noexcept { return values_[axis]; }
  std::int64_t operator[](std::size_t axis) const noexcept { return values_[axis]; }

  friend bool operator==(const Dims& a, const Dims& b) noexcept {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  static constexpr std::size_t usual_rank = 6;

  template <class Range>
  void append(const Range& values) {
    for (const auto value : values) push_back(static_cast<std::int64_t>(value));
  }

  std::size_t size_ = 0;
  std::array<std::int64_t, max_rank> values_;
};

// As Python prints a tuple: "(2, 3)".
std::string to_string(const Dims& dims);

}  // namespace ndpad
