// Nested loops over several strided operands, whose innermost few are left to a kernel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ndpad/dims.hpp"

namespace ndpad::cpu {

template <std::size_t operands>
class Loops {
 public:
  using Offsets = std::array<std::int64_t, operands>;

  struct Loop {
    std::int64_t count;
    Offsets strides;
  };

  // Adds a loop around those so far, or lengthens the last one if this continues it.
  [[gnu::always_inline]] void add_outer(std::int64_t count, const Offsets& strides) {
    if (count == 1) return;
    bool continues = size_ > 0;
    for (std::size_t i = 0; continues && i < operands; ++i) {
      continues = strides[i] == loops_[size_ - 1].strides[i] * loops_[size_ - 1].count;
    }
    if (continues) {
      loops_[size_ - 1].count *= count;
    } else {
      push({count, strides});
    }
  }

  // Member by member, since a wide load of what was just stored in parts would have to wait.
  [[gnu::always_inline]] void push(const Loop& loop) {
    Loop& last = loops_[size_++];
    last.count = loop.count;
    for (std::size_t i = 0; i < operands; ++i) last.strides[i] = loop.strides[i];
  }

  void lengthen_first(std::int64_t rounds) { loops_[0].count += rounds; }

  [[nodiscard]] std::size_t size() const { return size_; }

  // From the innermost. Past the outermost, each has one round.
  const Loop& operator[](std::size_t depth) const { return depth < size_ ? loops_[depth] : once; }

  // Calls kernel(offsets) for each round of the loops around the `inner` ones.
  template <class Kernel>
  void run(std::size_t inner, const Offsets& offsets, const Kernel& kernel) const {
    size_ <= inner ? kernel(offsets) : descend(size_ - 1, inner, offsets, kernel);
  }

 private:
  template <class Kernel>
  void descend(std::size_t depth, std::size_t inner, Offsets offsets, const Kernel& kernel) const {
    const auto [count, strides] = loops_[depth];
    for (std::int64_t round = 0; round < count; ++round) {
      depth == inner ? kernel(offsets) : descend(depth - 1, inner, offsets, kernel);
      for (std::size_t i = 0; i < operands; ++i) offsets[i] += strides[i];
    }
  }

  static constexpr Loop once{1, {}};

  std::size_t size_ = 0;
  std::array<Loop, max_rank + 1> loops_;
};

}  // namespace ndpad::cpu
