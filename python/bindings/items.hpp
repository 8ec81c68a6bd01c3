// The arrays of a stack or a concatenation, and the arguments of a stack.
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

// `goal` is Stacking.goal of ndpad/_joins/stacking.py. This is in stack_goal.cpp, beside its
// reader.
Slots read_slots(const Items& items, const nb::tuple& goal);

}  // namespace ndpad::python
