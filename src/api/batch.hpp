// A checked stack or concatenation, for the public functions and ndpad's own fronts.
#pragma once

#include <optional>

#include "rules/batch.hpp"

namespace ndpad {

// The items and the slots must outlive it. Callers put their own name on its errors.
class Join {
 public:
  Join(const Items& items, const Slots& slots, Spec borders);
  Join(const Items& items, std::size_t axis, Spec spec, Order order);

  // The layout that a new result would have.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  // In a stack, each side has the largest width of any item.
  [[nodiscard]] const Spec& spec() const { return spec_; }
  // Whether the items are copied straight to their places. If not, a GPU takes more launches, and
  // scratch memory from the stream's pool.
  [[nodiscard]] bool is_one_pass() const { return is_one_pass_; }

  // Throws unless the result fits `output`, which overlaps no item.
  void check(const View& output) const;
  // Throws if `output` is another mapping of an item's bytes. For the CPU, and slower.
  void check_aliases(const View& output) const;
  // On the CPU, unless there is a stream.
  void run(const View& output, std::optional<cuda::Stream> stream = {}) const;
  [[nodiscard]] Array run_into_new() const;

 private:
  void join_then_pad(const View& output, std::optional<cuda::Stream> stream) const;

  const Items& items_;
  const Slots* slots_ = nullptr;
  std::size_t axis_ = 0;
  Spec spec_;
  Layout layout_;
  bool is_one_pass_;
};

}  // namespace ndpad
