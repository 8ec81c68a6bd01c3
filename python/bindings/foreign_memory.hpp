// The arrays of a framework that Python describes and allocates for us.
#pragma once

#include "execute.hpp"

namespace ndpad::python {

class ForeignMemory : public Memory {
 public:
  // `access` has describe(array), which gives a Description of ndpad/_calls/access.py or None, and
  // allocate(like, shape, strides, repeats), which gives an array and its address. A GPU needs
  // stream(gpu) too, and a small float needs fill_bytes(like, value).
  explicit ForeignMemory(nb::handle access) : access_(nb::borrow(access)) {}

  bool view(nb::handle array, Operand& operand) const override;
  [[nodiscard]] std::pair<nb::object, void*> allocate(const Operand& like, const Layout& layout,
                                                      bool repeats) const override;
  [[nodiscard]] cuda::Stream stream(int gpu) const override;

  // For an `order` that a framework adds to those of ndpad.pad.
  [[nodiscard]] virtual Plan plan(Operation operation, const Operands& operands, const Spec& spec,
                                  nb::handle order) const {
    return operands.plan(operation, spec, order);
  }

  [[nodiscard]] nb::handle access() const { return access_; }

 private:
  nb::object access_;
};

// Divides each by `unit`.
nb::object to_tuple(const Dims& numbers, std::int64_t unit = 1);

}  // namespace ndpad::python
