#include "api/back_end.hpp"

#include <optional>
#include <utility>

#include "plan/rims.hpp"
#include "rules/numbers.hpp"

namespace ndpad {

// For the CPU.
BackEnd::Executable BackEnd::compile_pad(const Layout& input, const Spec& spec,
                                         const Layout& output, cpu::Isa isa) {
  if (const std::optional<Spec> plain = rims_as_constants(input, spec)) {
    if (!has_nan(input.dtype)) return compile_pad(input, *plain, output, isa);
    return cpu::Rimmed(input, plan_pad(input, *plain, output), plan_pad(input, spec, output), isa);
  }
  PadPlan plan = plan_pad(input, spec, output);
  if (cpu::Slabbed::suits(plan)) {
    std::optional<Bands> bands = find_bands(input, spec, output);
    if (bands && cpu::Banded::suits(*bands)) return cpu::Banded(std::move(*bands), isa);
    if (const auto slabs = find_slabs(input, spec, output)) return cpu::Slabbed(*slabs, spec, isa);
  }
  return cpu::Executable(std::move(plan), isa);
}

BackEnd::Executable BackEnd::compile(const Request& request, const Layout& output, cpu::Isa isa) {
  const bool on_cpu = request.device == Device::cpu;
  if (request.operation == Operation::pad) {
    if (on_cpu) return compile_pad(request.input, request.spec, output, isa);
    return cuda::Executable(plan_pad(request.input, request.spec, output, request.device));
  }
  if (request.operation == Operation::halo) {
    HaloPlan plan = plan_halo(output, request.spec, request.device);
    if (on_cpu) return cpu::HaloExecutable(std::move(plan), isa);
    return cuda::Executable(std::get<PadPlan>(plan.front()));
  }
  GradientPlan plan =
      plan_gradient(request.input, request.primal, request.spec, output, request.device);
  if (on_cpu) return cpu::GradientExecutable(std::move(plan), isa);
  return cuda::Executable(plan);
}

std::int64_t BackEnd::scratch_bytes() const noexcept {
  const auto* on_gpu = std::get_if<cuda::Executable>(&executable_);
  return on_gpu == nullptr ? 0 : on_gpu->scratch_bytes();
}

void BackEnd::run(const Buffers& buffers, cuda::Stream stream) const {
  const auto* input = static_cast<const std::byte*>(buffers.input);
  auto* output = static_cast<std::byte*>(buffers.output);
  if (const auto* pad = std::get_if<cpu::Executable>(&executable_)) {
    pad->run(input, output);
  } else if (const auto* bands = std::get_if<cpu::Banded>(&executable_)) {
    bands->run(input, output);
  } else if (const auto* rims = std::get_if<cpu::Rimmed>(&executable_)) {
    rims->run(input, output);
  } else if (const auto* slabs = std::get_if<cpu::Slabbed>(&executable_)) {
    slabs->run(input, output);
  } else if (const auto* gradient = std::get_if<cpu::GradientExecutable>(&executable_)) {
    gradient->run(buffers);
  } else if (const auto* halo = std::get_if<cpu::HaloExecutable>(&executable_)) {
    halo->run(output);
  } else {
    std::get<cuda::Executable>(executable_).run(buffers, stream);
  }
}

}  // namespace ndpad
