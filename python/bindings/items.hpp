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

// For items of this rank. It is in targets.cpp, beside the other goals.
Stacking read_stacking(std::size_t rank, nb::handle axis, nb::handle shape, nb::handle multiple,
                       nb::handle align, bool crop);

}  // namespace ndpad::python
