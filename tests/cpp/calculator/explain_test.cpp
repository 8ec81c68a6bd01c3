// The calculator's C++ interface. The Python tests compare its answers with the frameworks.
#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

TEST(Calculator, ExplainsAndSolves) {
  const Explanation answer =
      explain({.shape = {1, 3, 8, 8}, .pad = {1, 1, 2, 2}, .mode = "reflect"});
  EXPECT_EQ(answer.verdict.shape, Dims({1, 3, 12, 10}));
  EXPECT_EQ(answer.axes[2].before.name, "top");
  EXPECT_THAT(to_string(answer), HasSubstr("nn.ReflectionPad2d((1, 1, 2, 2))"));

  const PadArgument rows(widths_to_shape({2, 3}, {6}, Align::center));
  EXPECT_EQ(to_string(rows), "((0, 0), (1, 2))");
  EXPECT_EQ(explain({{2, 3}, rows, "wrap", "numpy"}).verdict.shape, Dims({2, 6}));
  EXPECT_EQ(solve({.shape = {30}}, {.multiple = Dims{8}}).call.pad.values,
            (std::vector<std::int64_t>{0, 2}));
  EXPECT_THROW(widths_to_shape({2, 3}, {2}), Error);
}

}  // namespace
}  // namespace ndpad::test
