// pad_to(), widths_for() and unpad().
#include <array>

#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

TEST(Targets, PadToAndBack) {
  const std::array cells{1, 2, 3};
  const ConstView input = view(cells.data(), {3});
  const Goal goal{.target = Dims{6}, .align = Align::center};
  const Array padded = pad_to(input, goal);
  EXPECT_THAT(padded.values<int>(), ElementsAre(0, 1, 2, 3, 0, 0));
  const View body = unpad(padded.view(), widths_for({3}, goal));
  EXPECT_EQ(body.data, &padded.at<int>({1}));
  EXPECT_EQ(body.layout, input.layout);
  EXPECT_EQ(unpad(input, {{0, 0}}, {1}).layout, view(cells.data(), {2}, {2}).layout);
  EXPECT_THAT(pad_to(input, {.multiple = Dims{4}}, Mode::wrap).values<int>(),
              ElementsAre(1, 2, 3, 1));
  EXPECT_THAT(pad_to(input, {.target = Dims{2}, .crop = true}).values<int>(), ElementsAre(1, 2));
  EXPECT_THAT([&] { pad_to(input, {.target = Dims{2}}); },
              refusal("pad_to: target (2,) is smaller"));
  EXPECT_THAT([&] { widths_for({3}, {}); }, refusal("widths_for: give exactly one"));
  EXPECT_THAT([&] { unpad(input, {{-1, 0}}); }, refusal("unpad: widths (-1, 0)"));
}

}  // namespace
}  // namespace ndpad::test
