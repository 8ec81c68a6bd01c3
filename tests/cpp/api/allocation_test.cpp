// Fails each `new` of a call in turn, on whichever thread it comes.
#include <atomic>
#include <new>

#include "rules/shape.hpp"
#include "support/compute_cases.hpp"

namespace {

// The allocation that takes this from 1 to 0 fails.
std::atomic<std::int64_t> countdown = 0;

}  // namespace

// Out of line, or GCC takes the calls of malloc and free for a mismatch.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  void* memory = countdown-- == 1 ? nullptr : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace ndpad::test {
namespace {

// A call that fails must leave its output alone, and do the next call no harm.
template <class Call>
void check_each_failure(const Dims& shape, int& refusals, Call call) {
  const std::vector<float> untouched(dense_bytes(shape, 1), 0.5F);
  std::vector<std::vector<float>> results;
  // The second round has a remembered plan, so it reaches all that the run itself allocates.
  for (std::int64_t nth = 1, rounds = 0; rounds < 2; ++nth) {
    std::vector<float> output = untouched;
    const View target = view(output.data(), shape);
    countdown = nth;
    try {
      call(target);
      if (countdown.exchange(0) > 0) {
        ++rounds;
        nth = 0;
      }
      results.push_back(std::move(output));
    } catch (const std::bad_alloc&) {
      ++refusals;
      ASSERT_TRUE(output == untouched) << "written before allocation " << nth;
    }
  }
  EXPECT_EQ(std::ranges::count(results, results.back()), std::ssize(results));
}

TEST(FailedAllocation, IsReportedOrDoneWithout) {
  int refusals = 0;
  for (int seed = 0; seed < scaled(600); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto request = random_computing_request(random, seed % 2 == 0 ? 2000 : 200000);
    const Dims& shape = request.first;
    const Spec& spec = request.second;
    const Dims padded = output_shape(shape, spec);
    std::vector<float> values(std::max(dense_bytes(shape, 1), dense_bytes(padded, 1)));
    for (float& value : values) value = static_cast<float>(random.between(-9, 9));
    const ConstView input = view(values.data(), shape);
    set_num_threads(2 + seed / 10 % 30);  // So that threads have to start.
    check_each_failure(padded, refusals, [&](const View& output) { pad(input, spec, output); });
    check_each_failure(shape, refusals, [&](const View& output) {
      pad_vjp(input, view(values.data(), padded), spec, output);
    });
  }
  EXPECT_GT(refusals, scaled(600));
}

}  // namespace
}  // namespace ndpad::test
