// The cache of freed results, and the limit on new ones.
#include "cpu/memory.hpp"

#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

class Cache : public testing::Test {
 protected:
  void SetUp() override { empty_cache(); }
  void TearDown() override { set_cache_limit(limit_); }

 private:
  std::int64_t limit_ = cache_limit();
};

TEST_F(Cache, RecyclesABlockOfAboutTheSameSize) {
  void* first = cpu::allocate(5 << 20);
  cpu::release(first);
  EXPECT_GE(cached_bytes(), 5 << 20);
  const cpu::Buffer small = cpu::make_buffer(100 << 10, "a test");
  const cpu::Buffer similar = cpu::make_buffer((5 << 20) - 999, "a test");
  EXPECT_NE(small.get(), first);
  EXPECT_EQ(similar.get(), first);
  EXPECT_EQ(cached_bytes(), 0);
}

TEST_F(Cache, StaysWithinItsLimit) {
  EXPECT_EQ(cache_limit(), 256 << 20);
  for (const std::int64_t limit : {256 << 20, 3 << 20, 0}) {
    set_cache_limit(limit);
    std::vector<cpu::Buffer> buffers;
    buffers.reserve(400);
    for (int i = 0; i < 400; ++i) buffers.push_back(cpu::make_buffer(i * 5000 + 1, "a test"));
    buffers.clear();
    EXPECT_LE(cached_bytes(), limit);
    EXPECT_EQ(cached_bytes() > 0, limit > 0);
  }
  EXPECT_THROW(set_cache_limit(-1), Error);
}

TEST_F(Cache, ReallocationKeepsTheContents) {
  auto* bytes = static_cast<char*>(cpu::allocate(1000));
  std::fill_n(bytes, 1000, 'x');
  bytes = static_cast<char*>(cpu::reallocate(bytes, 3 << 20));
  EXPECT_EQ(std::count(bytes, bytes + 1000, 'x'), 1000);
  cpu::release(bytes);
}

TEST(UsableMemory, BoundsTheResultsOfOtherAllocators) {
  cpu::check_fits("stack", 1 << 20);
  EXPECT_THAT([] { cpu::check_fits("stack", std::int64_t{1} << 50); },
              testing::ThrowsMessage<OutOfMemory>(
                  testing::StartsWith("stack: cannot allocate 1125899906842624 bytes")));
}

}  // namespace
}  // namespace ndpad::test
