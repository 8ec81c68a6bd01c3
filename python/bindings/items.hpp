// The arrays of a stack or a concatenation.
#pragma once

#include <memory>
#include <optional>

#include "memory.hpp"
#include "rules/batch.hpp"

namespace ndpad::python {

struct BoundItems {
  const Memory* memory;  // Null for items that are only shapes.
  nb::object arrays;     // Keeps them alive.
  Operand first{};
  std::shared_ptr<Items> items = std::make_shared<Items>();
  bool need_gradient = false;
};

// Nothing unless the kernels can reach them all, and they have one dtype, rank and device.
std::optional<BoundItems> read_items(const Memory& memory, const nb::tuple& arrays);

}  // namespace ndpad::python
