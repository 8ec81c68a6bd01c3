#include "rules/gradient.hpp"

#include "rules/fail.hpp"
#include "rules/modes.hpp"
#include "rules/numbers.hpp"
#include "rules/poles.hpp"

namespace ndpad {
namespace {

void check_side(Operation operation, DType dtype, const Side& side) {
  if (!reads_input(side)) return;
  if (!is_number(dtype) || dtype.kind == Kind::boolean) {
    fail(Fault::type, "the gradient of mode '", side.mode, "' adds numbers, but the elements are ",
         dtype);
  }
  if (selects_by_value(side) && operation == Operation::adjoint) {
    fail(Fault::value, "mode '", side.mode,
         "' is not linear, so its gradient depends on the input; use pad_vjp");
  }
  if (selects_by_value(side) && dtype.kind == Kind::complex) {
    fail(Fault::type, "mode '", side.mode, "' has a gradient for real floats only, not ", dtype);
  }
  if (!has_nan(dtype) && (side.mode == Mode::linear_ramp || is_statistic(side.mode))) {
    fail(Fault::type, "the gradient of mode '", side.mode, "' has fractions, which ", dtype,
         " cannot hold");
  }
}

}  // namespace

void check_gradient(Operation operation, DType dtype, const Spec& spec) {
  for (const AxisSpec& axis : spec.axes) {
    check_side(operation, dtype, axis.before);
    check_side(operation, dtype, axis.after);
  }
  check_negated_dtype(dtype, spec);
}

}  // namespace ndpad
