// Shares many small, equal jobs among the threads.
#pragma once

#include <algorithm>

#include "cpu/threads.hpp"

namespace ndpad::cpu {

inline constexpr std::int64_t tasks_per_worker = 8;
// A call can be interrupted only between tasks.
inline constexpr std::int64_t most_task_bytes = 16 << 20;

// Calls work(first, last, worker) on stretches of [0, count).
template <class Work>
void split_among_threads(std::int64_t count, int workers, std::int64_t bytes, const Work& work) {
  const std::int64_t tasks =
      std::max(workers == 1 ? 1 : workers * tasks_per_worker, bytes / most_task_bytes);
  if (tasks == 1 || count == 0) return work(0, count, 0);
  const std::int64_t each = ceil_div(count, tasks);
  parallel_for({ceil_div(count, each), workers, bytes}, [&](std::int64_t task, int worker) {
    work(task * each, std::min((task + 1) * each, count), worker);
  });
}

}  // namespace ndpad::cpu
