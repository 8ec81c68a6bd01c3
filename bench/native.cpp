// Times the C++ interface, on memory that the benchmark gives it.
#include <algorithm>
#include <chrono>
#include <span>
#include <vector>

#include "ndpad/pad.hpp"
#include "rules/modes.hpp"

// `numbers` has the size, the stride and the two widths of each axis. Returns the median time of a
// call, which includes freeing its result.
extern "C" [[gnu::visibility("default")]] double pad_seconds(const void* data, int kind, int size,
                                                             const std::int64_t* numbers, int rank,
                                                             const char* mode, bool is_odd) {
  using Clock = std::chrono::steady_clock;
  ndpad::ConstView input{data, {{static_cast<ndpad::Kind>(kind), size}, {}, {}}};
  std::vector<ndpad::Widths> widths;
  for (; rank > 0; --rank, numbers += 4) {
    input.layout.shape.push_back(numbers[0]);
    input.layout.strides.push_back(numbers[1]);
    widths.push_back({numbers[2], numbers[3]});
  }
  const ndpad::Spec spec(
      widths, ndpad::with_reflect_type(ndpad::parse_mode(mode), is_odd ? "odd" : "even"));
  const auto seconds = [&](int calls) {
    const auto start = Clock::now();
    for (int i = 0; i < calls; ++i) ndpad::pad(input, spec);
    return std::chrono::duration<double>(Clock::now() - start).count() / calls;
  };
  const double once = std::min(seconds(1), seconds(1));
  const int calls = std::max(1, static_cast<int>(1e-4 / once));
  std::vector<double> times(std::clamp(static_cast<int>(0.01 / (once * calls)), 3, 100));
  for (double& time : times) time = seconds(calls);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}
