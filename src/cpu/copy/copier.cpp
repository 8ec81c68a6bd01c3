#include "cpu/copy/copier.hpp"

#include <new>

#include "cpu/copy/walker.hpp"
#include "cpu/threads.hpp"

namespace ndpad::cpu {

Copier::Copier(CopyPlan plan, Isa isa) : first_(std::move(plan), isa, Effort::one_run), isa_(isa) {}

const Schedule& Copier::schedule() const {
  if (const Schedule* tuned = published_.load(std::memory_order_acquire)) return *tuned;
  if (runs_.load() > runs_before_tuning || runs_++ != runs_before_tuning) return first_;
  try {
    tuned_ = std::make_unique<Schedule>(first_.plan, isa_, Effort::many_runs);
  } catch (const std::bad_alloc&) {
    return first_;  // Part of the output may be written by now, and this one gives the same result.
  }
  published_.store(tuned_.get(), std::memory_order_release);
  return *tuned_;
}

void Copier::run(const std::byte* input, std::byte* output, std::int64_t penalty) const {
  const std::int64_t bytes = first_.plan.block_bytes(0);
  run_copy(schedule(), input, output,
           bytes >= smallest_streamed_output ? Stores::streamed : Stores::cached,
           workers_for(bytes / penalty));
}

}  // namespace ndpad::cpu
