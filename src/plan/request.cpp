#include "plan/request.hpp"

#include "plan/layout.hpp"
#include "rules/body.hpp"
#include "rules/fail.hpp"
#include "rules/gradient.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

void check_primal(const Layout& primal, const Layout& grad, const Spec& spec) {
  extent_of(primal);
  const Dims padded = output_shape(primal.shape, spec);
  if (grad.shape != padded) {
    fail(Fault::value, "grad has shape ", grad.shape, ", but the padded array has shape ", padded);
  }
  if (grad.dtype != primal.dtype) {
    fail(Fault::type, "grad has dtype ", grad.dtype, ", but it must be the array's, ",
         primal.dtype);
  }
  check_dtype(primal.dtype, spec);
}

Dims checked_shape(const Request& request) {
  const Layout& input = request.input;
  if (request.operation == Operation::pad) {
    const Dims shape = output_shape(input.shape, request.spec);
    check_dtype(input.dtype, request.spec);
    return shape;
  }
  if (request.primal != nullptr) check_primal(*request.primal, input, request.spec);
  check_gradient(request.operation, input.dtype, request.spec);
  return input_shape(input.shape, request.spec);
}

}  // namespace

Layout checked_output(const Request& request) {
  extent_of(request.input);
  if (request.operation == Operation::halo) {
    check_halo(request.input.shape, request.spec);
    check_dtype(request.input.dtype, request.spec);
    check_separate_elements("the array", request.input);
    return request.input;
  }
  const Dims shape = checked_shape(request);
  const auto [order, given] = request.output;
  if (given == nullptr) {
    return result_layout(request.primal != nullptr ? *request.primal : request.input, shape, order);
  }
  check_output(*given, request.input.dtype, shape);
  return *given;
}

}  // namespace ndpad
