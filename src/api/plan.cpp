#include "ndpad/plan.hpp"

#include "api/back_end.hpp"
#include "api/plan_cache.hpp"
#include "cuda/probe.hpp"
#include "plan/layout.hpp"
#include "plan/request.hpp"
#include "rules/fail.hpp"

namespace ndpad {

struct Plan::Compiled {
  explicit Compiled(const Request& request)
      : operation(request.operation),
        device(request.device),
        has_order(request.output.layout == nullptr),
        input(request.input),
        output(checked_output(request)),
        back_end(request, output, cpu::current_isa()) {
    if (request.primal != nullptr) primal = std::make_unique<const Layout>(*request.primal);
  }

  Operation operation;
  Device device;
  bool has_order;  // In place of a layout for the result.
  Layout input;
  Layout output;
  std::unique_ptr<const Layout> primal;
  BackEnd back_end;
};

Plan::Plan(const Request& request)
    : compiled_(as_operation(request.operation,
                             [&] { return std::make_shared<const Compiled>(request); })) {}

Plan::Plan(const Layout& input, const Spec& spec, Destination output, Device device)
    : Plan(cached_plan({Operation::pad, input, spec, output, device})) {}

Plan Plan::adjoint(const Layout& grad, const Spec& spec, Destination output, Device device) {
  return cached_plan({Operation::adjoint, grad, spec, output, device});
}

Plan Plan::vjp(const Layout& primal, const Layout& grad, const Spec& spec, Destination output,
               Device device) {
  return cached_plan({Operation::vjp, grad, spec, output, device, &primal});
}

const Layout& Plan::input_layout() const noexcept { return compiled_->input; }

const Layout& Plan::output_layout() const noexcept { return compiled_->output; }

std::int64_t Plan::scratch_bytes() const noexcept { return compiled_->back_end.scratch_bytes(); }

void Plan::run(const Buffers& buffers, cuda::Stream stream) const {
  const Compiled& plan = *compiled_;
  as_operation(plan.operation, [&] {
    if (plan.operation == Operation::halo) {
      check_pointer(buffers.output, plan.output);
    } else {
      check_memory(buffers.input, plan.input, buffers.output, plan.output);
    }
    if (plan.primal) check_memory(buffers.primal, *plan.primal, buffers.output, plan.output);
    if (plan.device == Device::cuda) cuda::check_usable(to_string(plan.operation), stream.device);
    plan.back_end.run(buffers, stream);
  });
}

Array Plan::run_into_new(Buffers buffers) const {
  if (!compiled_->has_order || compiled_->device != Device::cpu) {
    fail(Fault::value, "this plan was made for a GPU or a given output layout; pass that output ",
         "to run()");
  }
  Array result(output_layout());
  buffers.output = result.data();
  run(buffers);
  return result;
}

}  // namespace ndpad
