#include "ndpad/plan.hpp"

#include <array>
#include <optional>

#include "api/back_end.hpp"
#include "cuda/probe.hpp"
#include "plan/layout.hpp"
#include "plan/request.hpp"
#include "rules/fail.hpp"

namespace ndpad {
namespace {

// Only a filter in front of the full comparison, so it skips what rarely differs alone.
std::uint64_t fingerprint(const Request& request) {
  auto hash = static_cast<std::uint64_t>(request.input.dtype.size);
  const auto mix = [&](std::int64_t value) {
    hash = hash * 33 + static_cast<std::uint64_t>(value);
  };
  for (const std::int64_t size : request.input.shape) mix(size);
  for (const auto& [before, after] : request.spec.axes) mix(before.width ^ after.width << 16);
  return hash;
}

// Exit handlers and destructors can pad after the thread's recent plans are gone.
constinit thread_local bool thread_is_ending = false;

}  // namespace

struct Plan::Compiled {
  Compiled(const Request& request, cpu::Isa isa)
      : operation(request.operation),
        device(request.device),
        isa(isa),
        input(request.input),
        output(checked_output(request)),
        spec(request.spec),
        back_end(request, output, isa) {
    if (request.output.layout == nullptr) order = request.output.order;
    if (request.primal != nullptr) primal = *request.primal;
  }

  [[nodiscard]] bool answers(const Request& request, cpu::Isa current) const {
    const auto [wanted_order, wanted] = request.output;
    return isa == current && operation == request.operation && device == request.device &&
           (wanted == nullptr ? order == wanted_order : !order && output == *wanted) &&
           input == request.input && (!primal || *primal == *request.primal) &&
           spec == request.spec;
  }

  // Programs mostly repeat a few calls, and compiling one takes longer than a small pad.
  static std::shared_ptr<const Compiled> recent_or_new(const Request& request) {
    struct Recent {
      std::array<std::uint64_t, 64> fingerprints{};
      std::array<std::shared_ptr<const Compiled>, 64> plans;
      std::size_t oldest = 0;
      ~Recent() { thread_is_ending = true; }
    };
    const cpu::Isa isa = cpu::current_isa();
    const auto make = [&] {
      return as_operation(request.operation,
                          [&] { return std::make_shared<const Compiled>(request, isa); });
    };
    if (thread_is_ending) return make();
    thread_local Recent this_thread;
    Recent& recent = this_thread;
    const std::uint64_t wanted = fingerprint(request);
    for (std::size_t i = 0; i < recent.plans.size(); ++i) {
      if (recent.fingerprints[i] == wanted && recent.plans[i] &&
          recent.plans[i]->answers(request, isa)) {
        return recent.plans[i];
      }
    }
    auto compiled = make();
    recent.fingerprints[recent.oldest] = wanted;
    recent.plans[recent.oldest] = compiled;
    recent.oldest = (recent.oldest + 1) % recent.plans.size();
    return compiled;
  }

  Operation operation;
  Device device;
  cpu::Isa isa;
  Layout input;
  Layout output;
  Spec spec;
  std::optional<Order> order;
  std::optional<Layout> primal;
  BackEnd back_end;
};

Plan::Plan(const Request& request) : compiled_(Compiled::recent_or_new(request)) {}

Plan::Plan(const Layout& input, const Spec& spec, Destination output, Device device)
    : Plan({Operation::pad, input, spec, output, device}) {}

Plan Plan::adjoint(const Layout& grad, const Spec& spec, Destination output, Device device) {
  return Plan({Operation::adjoint, grad, spec, output, device});
}

Plan Plan::vjp(const Layout& primal, const Layout& grad, const Spec& spec, Destination output,
               Device device) {
  return Plan({Operation::vjp, grad, spec, output, device, &primal});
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
  if (!compiled_->order || compiled_->device != Device::cpu) {
    fail(Fault::value, "this plan was made for a GPU or a given output layout; pass that output ",
         "to run()");
  }
  Array result(output_layout());
  buffers.output = result.data();
  run(buffers);
  return result;
}

}  // namespace ndpad
