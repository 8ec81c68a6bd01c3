#include "ndpad/pad.hpp"

#include "cpu/aliases.hpp"
#include "ndpad/runtime.hpp"
#include "rules/operation.hpp"

namespace ndpad {
namespace {

void run_into(Operation operation, const Plan& plan, const ConstView& input, const View& output,
              const ConstView* primal = nullptr) {
  if (cpu::hides_alias_check(output.layout)) {
    as_operation(operation, [&] {
      cpu::Aliases aliases(output.data, output.layout);
      aliases.check(input.data, input.layout);
      if (primal != nullptr) aliases.check(primal->data, primal->layout);
    });
  }
  plan.run({input.data, output.data, primal == nullptr ? nullptr : primal->data});
}

}  // namespace

Array pad(const ConstView& input, const Spec& spec, Order order) {
  return Plan(input.layout, spec, order).run(input.data);
}

void pad(const ConstView& input, const Spec& spec, const View& output) {
  run_into(Operation::pad, Plan(input.layout, spec, output.layout), input, output);
}

Array pad_adjoint(const ConstView& grad, const Spec& spec, Order order) {
  return Plan::adjoint(grad.layout, spec, order).run(grad.data);
}

void pad_adjoint(const ConstView& grad, const Spec& spec, const View& output) {
  run_into(Operation::adjoint, Plan::adjoint(grad.layout, spec, output.layout), grad, output);
}

Array pad_vjp(const ConstView& primal, const ConstView& grad, const Spec& spec, Order order) {
  return Plan::vjp(primal.layout, grad.layout, spec, order)
      .run_into_new({.input = grad.data, .primal = primal.data});
}

void pad_vjp(const ConstView& primal, const ConstView& grad, const Spec& spec, const View& output) {
  run_into(Operation::vjp, Plan::vjp(primal.layout, grad.layout, spec, output.layout), grad, output,
           &primal);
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
