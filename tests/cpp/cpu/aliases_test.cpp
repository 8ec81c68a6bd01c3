// Two mappings of one file.
#include <sys/mman.h>
#include <cstdio>

#include "support/common.hpp"

namespace ndpad::test {
namespace {

TEST(Aliases, ALargeOutputMayNotMapItsInput) {
  constexpr std::int64_t half = 4 << 20;
  std::FILE* file = std::tmpfile();
  std::fputs(std::string(2 * half, 'x').c_str(), file);
  std::fflush(file);
  const auto map = [&] {
    return static_cast<char*>(
        mmap(nullptr, 2 * half, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0));
  };
  char* const first = map();
  char* const second = map();
  std::fclose(file);
  const std::array<ConstView, 1> items{view(first, {half - 2})};
  const Spec spec({{1, 1}}, Mode::constant);
  EXPECT_THROW(pad(items[0], spec, view(second + half - 3, {half})), Error);
  EXPECT_THROW(concatenate(items, 0, spec, view(second + half - 3, {half})), Error);
  EXPECT_EQ(std::count(first, first + 2 * half, 'x'), 2 * half);
  concatenate(items, 0, spec, view(second + half - 2, {half}));
  EXPECT_EQ(std::count(first, first + 2 * half, 'x'), 2 * half - 2);
  munmap(first, 2 * half);
  munmap(second, 2 * half);
}

}  // namespace
}  // namespace ndpad::test
