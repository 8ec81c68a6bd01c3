// Padding. Everything here may be called from many threads at once, and after fork.
#pragma once

#include <memory>

#include "ndpad/array.hpp"
#include "ndpad/spec.hpp"
#include "ndpad/view.hpp"

namespace ndpad {

// Pads into new memory.
Array pad(const ConstView& input, const Spec& spec, Order order = Order::keep);

// Pads into `output`, which has the input's element type and output_shape(), and any strides. It
// may not overlap the input or itself.
void pad(const ConstView& input, const Spec& spec, const View& output);

// A checked and compiled request, for arrays of one layout. Copies share it.
class Plan {
 public:
  Plan(const Layout& input, const Spec& spec, Order order = Order::keep);
  Plan(const Layout& input, const Spec& spec, const Layout& output);

  [[nodiscard]] const Layout& input_layout() const noexcept;
  [[nodiscard]] const Layout& output_layout() const noexcept;

  // The pointers are to element (0, 0, ...) of arrays with the two layouts above.
  void run(const void* input, void* output) const;

  // Needs a plan made with an Order.
  [[nodiscard]] Array run(const void* input) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace ndpad
