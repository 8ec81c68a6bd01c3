// The floor: the fastest plain copy into touched memory, with no call or thread overhead.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

#include "cpu/copy/kernels.hpp"
#include "cpu/memory.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using Copy = void (*)(std::byte*, const std::byte*, std::int64_t);

void with_memcpy(std::byte* target, const std::byte* source, std::int64_t bytes) {
  std::memcpy(target, source, bytes);
}

template <ndpad::cpu::Stores stores>
void with_vectors(std::byte* target, const std::byte* source, std::int64_t bytes) {
  const auto& kernels = ndpad::cpu::copy_kernels(ndpad::cpu::current_isa());
  kernels.copy(target, source, bytes, stores);
  if (stores == ndpad::cpu::Stores::streamed) kernels.fence();
}

// The median time of a round. Threads meet after each round, as they must after each pad.
double seconds_for(Copy copy, std::byte* target, const std::byte* source, std::int64_t bytes,
                   int threads) {
  const std::int64_t rounds =
      std::clamp<std::int64_t>((std::int64_t{1} << 27) / (bytes + 1), 5, 2000);
  const std::int64_t share = (bytes / threads + 63) / 64 * 64;
  std::atomic<std::int64_t> arrivals = 0;
  std::vector<double> times;
  const auto work = [&](int thread) {
    const std::int64_t first = std::min(thread * share, bytes);
    const std::int64_t last = thread + 1 == threads ? bytes : std::min(first + share, bytes);
    for (std::int64_t round = 1; round <= rounds; ++round) {
      const auto start = Clock::now();
      copy(target + first, source + first, last - first);
      ++arrivals;
      while (arrivals < round * threads) {
      }
      if (thread == 0) times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
  };
  std::vector<std::thread> others(threads - 1);
  for (int i = 1; i < threads; ++i) others[i - 1] = std::thread(work, i);
  work(0);
  for (std::thread& other : others) other.join();
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

extern "C" [[gnu::visibility("default")]] double copy_floor(std::int64_t bytes, int threads) {
  using ndpad::cpu::Stores;
  // The offset keeps loads from seeming to depend on stores with the same low address bits.
  constexpr std::int64_t offset = 2048;
  const auto source_memory = ndpad::cpu::make_buffer(bytes, "the floor");
  const auto target_memory = ndpad::cpu::make_buffer(bytes + offset, "the floor");
  auto* source = static_cast<std::byte*>(std::memset(source_memory.get(), 1, bytes));
  auto* target = static_cast<std::byte*>(std::memset(target_memory.get(), 2, bytes + offset));
  double best = 1e9;
  for (const Copy copy :
       {with_memcpy, with_vectors<Stores::cached>, with_vectors<Stores::streamed>}) {
    for (const int count : {1, threads}) {
      best = std::min(best, seconds_for(copy, target + offset, source, bytes, count));
    }
  }
  return best;
}
