#include "ndpad/pad.hpp"

#include "ndpad/runtime.hpp"

namespace ndpad {

Array pad(const ConstView& input, const Spec& spec, Order order) {
  return Plan(input.layout, spec, order).run(input.data);
}

void pad(const ConstView& input, const Spec& spec, const View& output) {
  Plan(input.layout, spec, output.layout).run(input.data, output.data);
}

Array pad_adjoint(const ConstView& grad, const Spec& spec, Order order) {
  return Plan::adjoint(grad.layout, spec, order).run(grad.data);
}

void pad_adjoint(const ConstView& grad, const Spec& spec, const View& output) {
  Plan::adjoint(grad.layout, spec, output.layout).run(grad.data, output.data);
}

Array pad_vjp(const ConstView& primal, const ConstView& grad, const Spec& spec, Order order) {
  return Plan::vjp(primal.layout, grad.layout, spec, order)
      .run_into_new({.input = grad.data, .primal = primal.data});
}

void pad_vjp(const ConstView& primal, const ConstView& grad, const Spec& spec, const View& output) {
  Plan::vjp(primal.layout, grad.layout, spec, output.layout)
      .run({grad.data, output.data, primal.data});
}

void cuda::pad(const ConstView& input, const Spec& spec, const View& output, Stream stream) {
  Plan(input.layout, spec, output.layout, Device::cuda).run({input.data, output.data}, stream);
}

void cuda::pad_adjoint(const ConstView& grad, const Spec& spec, const View& output, Stream stream) {
  Plan::adjoint(grad.layout, spec, output.layout, Device::cuda)
      .run({grad.data, output.data}, stream);
}

void cuda::pad_vjp(const ConstView& primal, const ConstView& grad, const Spec& spec,
                   const View& output, Stream stream) {
  Plan::vjp(primal.layout, grad.layout, spec, output.layout, Device::cuda)
      .run({grad.data, output.data, primal.data}, stream);
}

std::string_view version() { return NDPAD_VERSION; }

}  // namespace ndpad
