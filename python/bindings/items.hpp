// The arrays of a stack or a concatenation, as addresses alone. The caller keeps them alive.
#pragma once

#include <memory>
#include <optional>

#include "exchange.hpp"
#include "rules/batch.hpp"

namespace ndpad::python {

struct BoundItems {
  std::shared_ptr<Items> items = std::make_shared<Items>();
  bool requires_grad = false;
};

// Nothing unless all are plain memory of one dtype, rank and device. The first tensor is known to
// be plain, and to have this type.
std::optional<BoundItems> read_tensors(const nb::tuple& tensors, DType dtype,
                                       const ExchangeApi* api, const nb::tuple& classes);

}  // namespace ndpad::python
