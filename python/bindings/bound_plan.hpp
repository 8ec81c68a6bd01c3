// A Plan as Python holds it, which runs on addresses.
#pragma once

#include <algorithm>
#include <optional>

#include "cpu/aliases.hpp"
#include "cpu/platform.hpp"
#include "cpu/threads.hpp"
#include "described.hpp"
#include "plan/request.hpp"
#include "python.hpp"
#include "rules/shape.hpp"

namespace ndpad::python {

class BoundPlan {
 public:
  explicit BoundPlan(const Request& request)
      : plan(request),
        operation_(request.operation),
        primal_(request.primal == nullptr ? nullptr : std::make_shared<Layout>(*request.primal)),
        output_bytes_(dense_bytes(plan.output_layout().shape, request.input.dtype.size)),
        bytes_(
            std::max(dense_bytes(request.input.shape, request.input.dtype.size), output_bytes_)) {}

  void run(std::uintptr_t input, std::uintptr_t output, std::uintptr_t primal, int threads,
           std::uintptr_t openmp, bool is_new) const {
    std::optional<ReleasedGil> released;
    if (bytes_ >= bytes_worth_releasing_gil) released.emplace();
    // Another allocator's fresh pages cost more than the padding.
    if (is_new) cpu::prefer_huge_pages(pointer(output), static_cast<std::size_t>(output_bytes_));
    const cpu::HostScope host({threads, reinterpret_cast<cpu::OpenMpParallel>(pointer(openmp))});
    plan.run({pointer(input), pointer(output), pointer(primal)});
  }

  // Before run(), for an output of the caller's that may be a mapping.
  void check_aliases(std::uintptr_t input, std::uintptr_t output, std::uintptr_t primal) const {
    as_operation(operation_, [&] {
      cpu::Aliases aliases(pointer(output), plan.output_layout());
      aliases.check(pointer(input), plan.input_layout());
      if (primal_) aliases.check(pointer(primal), *primal_);
    });
  }

  void launch(std::uintptr_t input, std::uintptr_t output, std::uintptr_t primal,
              std::uintptr_t scratch, int device, std::uintptr_t stream) const {
    // A launch waits if the stream's queue is full, perhaps for a callback that needs the GIL.
    const ReleasedGil released;
    plan.run({pointer(input), pointer(output), pointer(primal), pointer(scratch)},
             {device, pointer(stream)});
  }

  Plan plan;

 private:
  Operation operation_;
  std::shared_ptr<const Layout> primal_;
  std::int64_t output_bytes_;
  std::int64_t bytes_;
};

}  // namespace ndpad::python
