// What the entry point needs of a framework: to see its arrays, and to make new ones.
#pragma once

#include <optional>

#include "cpu/threads.hpp"
#include "ndpad/device.hpp"
#include "ndpad/view.hpp"
#include "python.hpp"

namespace ndpad::python {

// An array of a call, with its memory.
struct Operand {
  nb::handle array;
  void* data = nullptr;
  Layout layout;
  std::uint64_t type = 0;  // Tells apart the dtypes that are one DType to the core.
  std::optional<int> gpu;
  bool holds_objects = false;   // Python's, which only the holder of the GIL may touch.
  bool needs_gradient = false;  // The framework records what is done to it.

  [[nodiscard]] bool is_like(const Operand& other) const {
    return layout.dtype == other.layout.dtype && type == other.type && gpu == other.gpu;
  }
};

class Memory {
 public:
  virtual ~Memory() = default;

  // Whether a tracer, a transform or a profiler expects to see this thread's operations.
  [[nodiscard]] virtual bool is_watched() const { return false; }

  // False if the kernels cannot reach the array's memory.
  virtual bool view(nb::handle array, Operand& operand) const = 0;

  // False if the framework allocated the memory, so that no other address shows the same bytes.
  [[nodiscard]] virtual bool may_be_mapped(nb::handle /*array*/) const { return true; }

  // A new array of the dtype and on the device of `like`, and its address. A call that repeats may
  // get the memory of its earlier results.
  [[nodiscard]] virtual std::pair<nb::object, void*> allocate(const Operand& like,
                                                              const Layout& layout,
                                                              bool repeats) const = 0;

  [[nodiscard]] virtual cpu::FrameworkThreads threads() const { return {}; }

  [[nodiscard]] virtual cuda::Stream stream(int gpu) const { return {gpu}; }
};

}  // namespace ndpad::python
