// Chooses the planner and the back end for a request, and holds what they make of it.
#pragma once

#include <variant>

#include "cpu/banded.hpp"
#include "cpu/executable.hpp"
#include "cpu/gradient/executable.hpp"
#include "cpu/halo.hpp"
#include "cpu/rimmed.hpp"
#include "cpu/slabbed.hpp"
#include "cuda/executable.hpp"
#include "plan/request.hpp"

namespace ndpad {

class BackEnd {
 public:
  // `output` is the result of checked_output().
  BackEnd(const Request& request, const Layout& output, cpu::Isa isa)
      : executable_(compile(request, output, isa)) {}

  [[nodiscard]] std::int64_t scratch_bytes() const noexcept;

  // The buffers have been checked.
  void run(const Buffers& buffers, cuda::Stream stream) const;

 private:
  using Executable = std::variant<cpu::Executable, cpu::Banded, cpu::Rimmed, cpu::Slabbed,
                                  cpu::GradientExecutable, cpu::HaloExecutable, cuda::Executable>;

  static Executable compile_pad(const Layout& input, const Spec& spec, const Layout& output,
                                cpu::Isa isa);
  static Executable compile(const Request& request, const Layout& output, cpu::Isa isa);

  Executable executable_;
};

}  // namespace ndpad
