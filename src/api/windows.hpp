// A checked call of windows or add_windows, for the public functions and ndpad's own fronts.
#pragma once

#include <optional>

#include "rules/windows.hpp"

namespace ndpad {

// The views must outlive it. Callers put their own name on its errors. It runs on the CPU, unless
// there is a stream.
class WindowCall {
 public:
  WindowCall(const ConstView& array, const ConstView& starts, const Windowing& windowing);

  [[nodiscard]] const Cuts& cuts() const { return cuts_; }

  // The layout that a new result would have.
  [[nodiscard]] Layout layout() const;

  // Throws unless the windows fit `output`, which overlaps neither the array nor the starts.
  void check(const View& output) const;
  void cut(const View& output, std::optional<cuda::Stream> stream = {}) const;
  [[nodiscard]] Array cut_into_new() const;

  // Checks, and then writes to the array. `weights` may be null.
  void add(const ConstView& values, const ConstView* weights,
           std::optional<cuda::Stream> stream = {}) const;

 private:
  const ConstView& array_;
  const ConstView& starts_;
  Cuts cuts_;
};

}  // namespace ndpad
