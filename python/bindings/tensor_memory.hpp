// PyTorch's tensors. Each of their properties takes longer to read through Python than a small pad
// does, so this reads them through DLPack's C functions where PyTorch has those.
#pragma once

#include "exchange.hpp"
#include "foreign_memory.hpp"

namespace ndpad::python {

class TensorMemory final : public ForeignMemory {
 public:
  // `access` is a TensorAccess of ndpad/_fronts/torch/memory.py. Inside an operator, PyTorch's
  // dispatcher has dealt with gradients, subclasses and watchers already.
  TensorMemory(nb::handle access, bool inside_operator);

  [[nodiscard]] bool is_watched() const override;
  bool view(nb::handle tensor, Operand& operand) const override;
  [[nodiscard]] bool may_be_mapped(nb::handle tensor) const override;
  [[nodiscard]] std::pair<nb::object, void*> allocate(const Operand& like, const Layout& layout,
                                                      bool repeats) const override;
  [[nodiscard]] cpu::FrameworkThreads threads() const override;
  [[nodiscard]] cuda::Stream stream(int gpu) const override;
  [[nodiscard]] Plan plan(Operation operation, const Operands& operands, const Spec& spec,
                          nb::handle order) const override;

 private:
  bool view_by_exchange(nb::handle tensor, Operand& operand) const;

  bool inside_operator_;
  const dlpack::Exchange* exchange_ = nullptr;
  nb::tuple classes_;
  nb::tuple byte_types_;  // Signed, then unsigned.
  nb::tuple watchers_;
  nb::object forward_mode_;
  nb::object is_grad_enabled_;
  nb::object num_threads_;
  nb::object empty_on_cpu_;
  cpu::OpenMpParallel openmp_;
  std::int64_t smallest_recycled_;
};

// An order beside those of ndpad.pad: channels-last if PyTorch sees the input so, and C otherwise.
inline constexpr std::string_view suggested_order = "suggested";

// The result's axes in that order, from the slowest to the fastest.
Dims suggested_axes(const Layout& input);

// Adds the methods that speak PyTorch's dialect.
void define_torch_calls(nb::module_& module, nb::class_<TensorMemory, ForeignMemory>& memory);

}  // namespace ndpad::python
