#include "api/back_end.hpp"

#include <optional>
#include <utility>

namespace ndpad {

BackEnd::Executable BackEnd::compile(const Request& request, const Layout& output, cpu::Isa isa) {
  const bool on_cpu = request.device == Device::cpu;
  if (request.operation == Operation::pad) {
    PadPlan plan = plan_pad(request.input, request.spec, output, request.device);
    if (on_cpu && cpu::Slabbed::suits(plan)) {
      const std::optional<Slabs> slabs = find_slabs(request.input, request.spec, output);
      if (slabs) return cpu::Slabbed(*slabs, request.spec, isa);
    }
    if (on_cpu) return cpu::Executable(std::move(plan), isa);
    return cuda::Executable(plan);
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
  if (const auto* pad = std::get_if<cpu::Executable>(&executable_)) {
    pad->run(static_cast<const std::byte*>(buffers.input), static_cast<std::byte*>(buffers.output));
  } else if (const auto* slabs = std::get_if<cpu::Slabbed>(&executable_)) {
    slabs->run(static_cast<const std::byte*>(buffers.input),
               static_cast<std::byte*>(buffers.output));
  } else if (const auto* gradient = std::get_if<cpu::GradientExecutable>(&executable_)) {
    gradient->run(buffers);
  } else if (const auto* halo = std::get_if<cpu::HaloExecutable>(&executable_)) {
    halo->run(static_cast<std::byte*>(buffers.output));
  } else {
    std::get<cuda::Executable>(executable_).run(buffers, stream);
  }
}

}  // namespace ndpad
