// The cache of freed results, and the limit on new memory.
#include "cpu/memory.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "cpu/platform.hpp"
#include "support.hpp"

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

TEST(UsableMemory, IsTheLeastThatAnyCgroupAboveAllows) {
  const std::filesystem::path root = testing::TempDir() + "ndpad" + std::to_string(getpid());
  const auto after_writing = [&](const std::string& file, const char* text) {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
    return cpu::usable_memory(1000, 500, root);
  };
  const std::string tree = "sys/fs/cgroup/";
  EXPECT_EQ(after_writing("proc/self/cgroup", "4:memory:/job\n1:cpu:/other\n0::/a/b\n"), 1500);
  EXPECT_EQ(after_writing(tree + "a/b/memory.max", "max\n"), 1500);
  EXPECT_EQ(after_writing(tree + "other/memory.max", "1\n"), 1500);
  EXPECT_EQ(after_writing(tree + "a/memory.max", "800\n"), 1300);
  EXPECT_EQ(after_writing(tree + "a/b/memory.swap.max", "100\n"), 900);
  EXPECT_EQ(after_writing(tree + "memory/memory.limit_in_bytes", "9223372036854771712\n"), 900);
  EXPECT_EQ(after_writing(tree + "memory/job/memory.limit_in_bytes", "300\n"), 400);
  EXPECT_EQ(after_writing(tree + "memory/memory.memsw.limit_in_bytes", "350\n"), 350);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace ndpad::test
