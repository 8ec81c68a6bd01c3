// Lets a front stop a long call, as Python must for Ctrl-C. The threads in threads.cpp carry it
// out.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>

namespace ndpad::cpu {

// While it lives, this thread's calls pause a few times a second to run check(). If that throws,
// all their threads drop their work, and the call throws the same, with its output partly written.
class Interrupts {
 public:
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;

  // The rest is for threads.cpp.
  [[nodiscard]] bool has_stopped() const { return has_stopped_.load(std::memory_order_relaxed); }
  void check_if_due(std::int64_t bytes) noexcept;
  void rethrow_if_safe() const;

 protected:
  Interrupts();
  ~Interrupts();

 private:
  // It may make other calls, and fork.
  virtual void check() = 0;

  Interrupts* previous_;
  bool began_inside_pool_;
  std::int64_t bytes_since_clock_ = 0;
  std::chrono::steady_clock::time_point due_{};
  std::exception_ptr error_;
  // On a cache line of its own, since all threads read it.
  alignas(128) std::atomic<bool> has_stopped_ = false;
};

// Whether to drop the work. parallel_for() asks before each task, and a task that can be long asks
// on its way. `bytes` is about how much it works through until it asks again.
bool interrupted(std::int64_t bytes);

}  // namespace ndpad::cpu
