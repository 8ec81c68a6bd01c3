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

TEST(Calculator, ReadsPastedCallsAndNamedSizes) {
  const Explanation answer = explain(parse_call({"B, 3, W", "y = F.pad(x, (1, 2), 'reflect')"}));
  EXPECT_EQ(answer.verdict.shape, Dims({-1, 3, -1}));
  EXPECT_EQ(answer.verdict.names, (SizeNames{"B", "", "W + 3"}));
  EXPECT_EQ(answer.verdict.conditions, Conditions{"W > 2"});
  EXPECT_EQ(explain(answer.call).verdict.conditions, Conditions{"W > 2"});

  EXPECT_EQ(parse_pad("nn.ZeroPad2d(1)").layer, "ZeroPad2d");
  EXPECT_THROW(parse_pad("np.pad(x, 1)"), Error);
  EXPECT_THROW(explain({.shape = {2, 3}, .names = {"B"}}), Error);
}

}  // namespace
}  // namespace ndpad::test
