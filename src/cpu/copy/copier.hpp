// Runs a CopyPlan, and compiles it more thoroughly once it proves to be reused.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "cpu/copy/schedule.hpp"

namespace ndpad::cpu {

void run_copy(const Schedule& schedule, const std::byte* input, std::byte* output, Stores stores,
              int workers);

class Copier {
 public:
  static constexpr int runs_before_tuning = 4;

  Copier(CopyPlan plan, Isa isa);
  // Only while a container of them is being built, before any has run.
  Copier(Copier&& other) noexcept : first_(std::move(other.first_)), isa_(other.isa_) {}

  // Threads are used as for an output that is `penalty` times smaller.
  void run(const std::byte* input, std::byte* output, std::int64_t penalty = 1) const;

 private:
  [[nodiscard]] const Schedule& schedule() const;

  Schedule first_;
  Isa isa_;
  // No lock, so that threads never wait and a fork cannot catch one held. Only the run that
  // reaches the count writes `tuned_`, and then publishes it.
  mutable std::atomic<int> runs_ = 0;
  mutable std::unique_ptr<const Schedule> tuned_;
  mutable std::atomic<const Schedule*> published_ = nullptr;
};

}  // namespace ndpad::cpu
