// Extents, memory orders and overlap, against the bytes that arrays touch.
#include "plan/layout.hpp"

#include <set>

#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

Layout any_small_layout(Random& random) {
  Layout layout{{Kind::opaque, random.between(1, 3)}, {}, {}};
  for (std::int64_t rank = random.between(0, 3); rank > 0; --rank) {
    layout.shape.push_back(random.between(1, 3));
    layout.strides.push_back(random.between(-4, 4) * random.pick({1, 4, 12}));
  }
  return layout;
}

std::multiset<std::int64_t> bytes_of(const Layout& layout, std::int64_t start = 0) {
  std::multiset<std::int64_t> bytes;
  for_each_index(layout.shape, [&](const Dims& index) {
    const auto first =
        std::inner_product(index.begin(), index.end(), layout.strides.begin(), start);
    for (std::int64_t byte = 0; byte < layout.dtype.size; ++byte) bytes.insert(first + byte);
  });
  return bytes;
}

TEST(Layout, TheExtentRunsFromTheFirstByteToTheLast) {
  for (int seed = 0; seed < scaled(1000); ++seed) {
    Random random(seed);
    const Layout layout = any_small_layout(random);
    const auto bytes = bytes_of(layout);
    ASSERT_THAT(extent_of(layout), FieldsAre(*bytes.begin(), *bytes.rbegin() + 1))
        << "seed " << seed;
  }
  EXPECT_THAT(extent_of({dtype_of<int>(), {3, 0}, {-8, 4}}), FieldsAre(0, 0));
  expect_refusal([] { return extent_of({dtype_of<int>(), {3}, {INT64_MAX}}); }, "overflows");
}

TEST(Layout, AResultKeepsTheOrderOfTheAxes) {
  const Layout channels_last{dtype_of<char>(), {2, 3, 4}, {24, -2, 6}};
  EXPECT_EQ(axes_in_memory_order(channels_last), (Dims{0, 2, 1}));
  EXPECT_FALSE(is_dense(channels_last, {0, 2, 1}));
  const Layout result = result_layout(channels_last, {2, 3, 5}, Order::keep);
  EXPECT_EQ(result.strides, (Dims{15, 1, 3}));
  EXPECT_TRUE(is_dense(result, {0, 2, 1}));
  // The strides of broadcast axes, and of those with one cell, have no say.
  EXPECT_EQ(axes_in_memory_order({dtype_of<char>(), {2, 1, 4}, {0, 99, 1}}), (Dims{0, 1, 2}));
}

TEST(Overlap, NoArrayPassesThatTouchesAByteTwice) {
  int passed = 0;
  for (int seed = 0; seed < scaled(3000); ++seed) {
    Random random(seed);
    const Layout layout = any_small_layout(random);
    try {
      check_separate_elements("out", layout);
    } catch (const Error&) {
      continue;
    }
    ++passed;
    const auto bytes = bytes_of(layout);
    ASSERT_TRUE(std::ranges::adjacent_find(bytes) == bytes.end()) << "seed " << seed;
  }
  EXPECT_GT(passed, scaled(1500));
}

TEST(Overlap, NoTwoArraysPassThatHaveAByteInCommon) {
  const std::array<std::byte, 1000> memory{};
  int interleaved = 0;
  for (int seed = 0; seed < scaled(5000); ++seed) {
    Random random(seed);
    const Layout input = any_small_layout(random);
    const Layout output = any_small_layout(random);
    const std::int64_t distance = random.between(-20, 20);
    const auto read = bytes_of(input);
    const auto written = bytes_of(output, distance);
    const bool are_apart = *read.rbegin() < *written.begin() || *written.rbegin() < *read.begin();
    try {
      check_memory(&memory[500], input, &memory[500 + distance], output);
    } catch (const Error&) {
      ASSERT_FALSE(are_apart) << "seed " << seed;
      continue;
    }
    interleaved += are_apart ? 0 : 1;
    for (const std::int64_t byte : written) ASSERT_FALSE(read.contains(byte)) << "seed " << seed;
  }
  EXPECT_GT(interleaved, scaled(250));
}

}  // namespace
}  // namespace ndpad::test
