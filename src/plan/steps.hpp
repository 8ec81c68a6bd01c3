// Builds the steps of a GradientPlan, and finds scratch memory for the arrays between them.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "plan/gradient_plan.hpp"
#include "plan/layout.hpp"

namespace ndpad {

struct Operand {
  Place place;
  Layout layout;
  // Scratch memory is reused once no operand holds it.
  std::shared_ptr<const Extent> reservation{};
};

// How one axis of an operand becomes the result's.
struct AxisTerms {
  std::size_t axis;
  std::int64_t size;
  std::vector<Term> terms;
};

class Steps {
 public:
  // Every operand that this makes has the axes in the output's memory order.
  Steps(const Layout& grad, const Layout& output, Device device);

  Operand temporary(DType dtype, const Dims& shape);

  // The output itself if it is dense and has this type, and a temporary otherwise.
  Operand output_or_temporary(DType dtype);

  Operand copy(const Operand& source);
  void pad(const Operand& source, const Spec& spec, const Operand& target);
  void negate(const Negation& chosen, const Operand& array);
  void fold(Operand source, const std::vector<AxisTerms>& axes, const Operand& target);
  void share(const Operand& sums, const Operand* values, std::size_t axis,
             std::vector<SharePass::Basis> bases, const Operand& target);

  // Moves `result` to the output, unless it is there.
  GradientPlan finish(Operand result);

 private:
  [[nodiscard]] Layout dense(DType dtype, const Dims& shape) const;
  [[nodiscard]] Operand with_contiguous_rows(const Operand& source);

  Operand output_;
  Dims order_;
  Device device_;
  GradientPlan plan_;
  std::vector<std::weak_ptr<const Extent>> reservations_;
};

}  // namespace ndpad
