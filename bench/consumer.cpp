// Times a pad and then a read of its result, with cached stores or with streamed ones.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

#include "cpu/copy/copier.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"

// The input is `planes` of float32 with 56 cells a side, and each side gets `width` more.
extern "C" [[gnu::visibility("default")]] double pad_and_read(std::int64_t planes,
                                                              std::int64_t width, bool streams) {
  using namespace ndpad;
  using Clock = std::chrono::steady_clock;
  const auto layout = [&](std::int64_t side) {
    return Layout{{Kind::opaque, 4}, {planes, side, side}, {4 * side * side, 4 * side, 4}};
  };
  const Spec spec(std::vector<Widths>{{}, {width, width}, {width, width}}, Mode::edge);
  const cpu::Schedule schedule(plan_copy(layout(56), spec, layout(56 + 2 * width)),
                               cpu::current_isa(), cpu::Effort::many_runs);
  const std::int64_t bytes = schedule.plan.block_bytes(0);
  const cpu::Buffer input = cpu::make_buffer(bytes, "the input");
  const cpu::Buffer output = cpu::make_buffer(bytes, "the output");
  const auto* source = static_cast<std::byte*>(std::memset(input.get(), 1, bytes));
  auto* target = static_cast<std::byte*>(output.get());
  const int workers = cpu::workers_for(bytes);

  std::array<double, 15> times{};
  for (double& time : times) {
    const auto start = Clock::now();
    cpu::run_copy(schedule, source, target, streams ? cpu::Stores::streamed : cpu::Stores::cached,
                  workers);
    // The result has no zero, so a search for one reads all of it.
    cpu::parallel_for({workers, workers, bytes}, [&](std::int64_t part, int /*worker*/) {
      [[maybe_unused]] const void* volatile found =
          std::memchr(target + bytes / workers * part, 0, bytes / workers);
    });
    time = std::chrono::duration<double>(Clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}
