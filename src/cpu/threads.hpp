// The thread pool.
#pragma once

#include <cstdint>

namespace ndpad::cpu {

// How many threads are worth using on this many bytes of memory traffic, or work that takes as
// long.
int workers_for(std::int64_t bytes);

// Where one step reads what another wrote, threads move cache lines between cores. They then need
// this many times the work to pay off.
inline constexpr std::int64_t reuse_penalty = 4;
// The same for an extreme or a mean, which reads all of it and is as quick as a copy.
inline constexpr std::int64_t reduction_penalty = 16;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

// A reference to a callable (task, worker) that does not throw.
class TaskRef {
 public:
  template <class Function>
  TaskRef(const Function& function)
      : function_(&function), call_([](const void* erased, std::int64_t task, int worker) {
          (*static_cast<const Function*>(erased))(task, worker);
        }) {}

  void operator()(std::int64_t task, int worker) const { call_(function_, task, worker); }

 private:
  const void* function_;
  void (*call_)(const void*, std::int64_t, int);
};

struct Workload {
  std::int64_t tasks;
  int workers;
  std::int64_t bytes;
};

// Runs each task once. Tasks that run at the same time get different workers, below both
// `load.workers` and `load.tasks`. The caller takes part, and does it all if the pool is busy.
void parallel_for(Workload load, TaskRef task);

// GOMP_parallel, which the LLVM and Intel runtimes export too.
using OpenMpParallel = void (*)(void (*work)(void*), void* data, unsigned threads, unsigned flags);

// A framework's OpenMP threads spin for long after each of its operations, so a second pool would
// have to fight them for the cores. Calls from such a framework run on its threads.
struct FrameworkThreads {
  int count = 0;                      // 0 outside a framework's call.
  OpenMpParallel parallel = nullptr;  // Without it, only the count is followed.
};

// Applies to this thread's calls while it lives.
class FrameworkScope {
 public:
  explicit FrameworkScope(FrameworkThreads threads);
  FrameworkScope(const FrameworkScope&) = delete;
  FrameworkScope& operator=(const FrameworkScope&) = delete;
  ~FrameworkScope();

 private:
  FrameworkThreads previous_;
};

}  // namespace ndpad::cpu
