// The floor: the fastest plain way to read some bytes and write others, in touched memory, with no
// call or thread overhead. As many as both have are copied. The rest are filled, or only read.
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
using Bytes = std::span<std::byte>;
using Write = void (*)(Bytes target, const std::byte* source, std::size_t copied);

void with_libc(Bytes target, const std::byte* source, std::size_t copied) {
  std::memcpy(target.data(), source, copied);
  std::memset(target.data() + copied, 1, target.size() - copied);
}

template <ndpad::cpu::Stores stores>
void with_vectors(Bytes target, const std::byte* source, std::size_t copied) {
  const auto& kernels = ndpad::cpu::copy_kernels(ndpad::cpu::current_isa());
  const Bytes rest = target.subspan(copied);
  kernels.copy(target.data(), source, static_cast<std::int64_t>(copied), stores);
  kernels.fill(rest.data(), ndpad::cpu::make_pattern(source, 1), std::ssize(rest), stores);
  if (stores == ndpad::cpu::Stores::streamed) kernels.fence();
}

// The source has no zero, so a search for one reads all of it.
void read(Bytes source) {
  [[maybe_unused]] const void* volatile found = std::memchr(source.data(), 0, source.size());
}

Bytes share_of(Bytes all, int thread, int threads) {
  const std::size_t each = (all.size() / threads + 64) / 64 * 64;
  const std::size_t first = std::min(thread * each, all.size());
  return all.subspan(first, std::min(each, all.size() - first));
}

// The median time of a round. Threads meet after each round, as they must after each pad.
double seconds_for(Write write, Bytes target, Bytes source, int threads) {
  const std::int64_t moved = std::ssize(target) + std::ssize(source);
  const std::int64_t rounds =
      std::clamp<std::int64_t>((std::int64_t{1} << 28) / (moved + 1), 7, 2000);
  std::atomic<std::int64_t> arrivals = 0;
  std::vector<double> times;
  const auto work = [&](int thread) {
    const Bytes to = share_of(target, thread, threads);
    const Bytes from = share_of(source, thread, threads);
    const std::size_t copied = std::min(to.size(), from.size());
    for (std::int64_t round = 1; round <= rounds; ++round) {
      const auto start = Clock::now();
      write(to, from.data(), copied);
      read(from.subspan(copied));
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

extern "C" [[gnu::visibility("default")]] double copy_floor(std::int64_t read_bytes,
                                                            std::int64_t written_bytes,
                                                            int threads) {
  using ndpad::cpu::Stores;
  // The offset keeps loads from seeming to depend on stores with the same low address bits.
  constexpr std::int64_t offset = 2048;
  const auto source_memory = ndpad::cpu::make_buffer(read_bytes + 1, "the floor");
  const auto target_memory = ndpad::cpu::make_buffer(written_bytes + offset, "the floor");
  auto* source = static_cast<std::byte*>(std::memset(source_memory.get(), 1, read_bytes + 1));
  auto* target =
      static_cast<std::byte*>(std::memset(target_memory.get(), 2, written_bytes + offset));
  double best = 1e9;
  for (const Write write :
       {with_libc, with_vectors<Stores::cached>, with_vectors<Stores::streamed>}) {
    for (const int count : {1, threads}) {
      best = std::min(best, seconds_for(write, Bytes(target + offset, written_bytes),
                                        Bytes(source, read_bytes), count));
    }
  }
  return best;
}
