#include "support/window_cases.hpp"

namespace ndpad::test {
namespace {

using Windows = OnEachSimd;

constexpr auto cut_on_cpu = [](const auto&... arguments) { windows(arguments...); };
constexpr auto add_on_cpu = [](const auto&... arguments) { add_windows(arguments...); };

TEST_P(Windows, SmallOnesMatchTheReference) { check_windows(1000, 8 << 10, cut_on_cpu); }

TEST_P(Windows, LargeOnesMatchTheReference) { check_windows(25, 1500 << 10, cut_on_cpu); }

TEST_P(Windows, AddToTheCellsThatTheyShow) {
  check_added_windows<float, float>(400, 16 << 10, add_on_cpu);
  check_added_windows<double, double>(100, 16 << 10, add_on_cpu);
  check_added_windows<std::int8_t, std::int8_t>(100, 4 << 10, add_on_cpu);
  check_added_windows<float16, float16>(200, 8 << 10, add_on_cpu);
  check_added_windows<bfloat16, float>(100, 16 << 10, add_on_cpu);
}

TEST_P(Windows, AddTileByTile) {
  check_added_windows<float, float>(15, 1500 << 10, add_on_cpu);
  check_added_windows<bfloat16, bfloat16>(15, 800 << 10, add_on_cpu);
}

INSTANTIATE_TEST_SUITE_P(Simd, Windows, testing::ValuesIn(available_simd()));

TEST(NewWindows, FollowOneAnother) {
  const std::array signal{1, 2, 3, 4, 5};
  const std::array starts{-2, 3};
  const Array cut = windows(view(signal.data(), {5}), view(starts.data(), {2, 1}),
                            {.size = {4}, .mode = Mode::reflect});
  EXPECT_EQ(cut.shape(), (Dims{2, 4}));
  EXPECT_TRUE(std::ranges::equal(cut.values<int>(), std::array{3, 2, 1, 2, 4, 5, 4, 3}));
}

}  // namespace
}  // namespace ndpad::test
