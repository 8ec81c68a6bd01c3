// The transposes of some axes, as folds that each stay within a back end's limits.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/steps.hpp"

namespace ndpad {

class Transposer {
 public:
  struct Axis {
    std::size_t index;
    Transpose transpose;
  };

  // Only the result is rounded to 16 bits. Shares are still to be added to an unrounded one.
  enum class Target : std::uint8_t { temporary, unrounded_result, result };

  Transposer(Steps& steps, const Spec& spec, const Layout& output, Device device);

  Operand transpose(Operand grad, std::vector<Axis> axes, Target kind);
  Operand transpose_with_poles(Operand grad, std::vector<Axis> axes, Target kind);

 private:
  Operand fold(const Operand& source, const std::vector<AxisTerms>& axes, Target kind);
  Operand narrow(const Operand& grad, Axis& axis);
  Operand narrow_wide_borders(Operand grad, Axis& axis);
  void turn_back(const Operand& grad, const Axis& lat, const Stretch& border);

  Steps& steps_;
  const Spec& spec_;
  const Layout& output_;
  std::int64_t most_repeats_;  // On one axis.
};

}  // namespace ndpad
