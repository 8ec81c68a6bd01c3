// The order of the borders, against the corners that a pad gives.
#include "rules/corners.hpp"

#include <array>

#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

TEST(Corners, BelongToTheLaterAxis) {
  const int cell = 5;
  Spec spec({{1, 0}, {1, 0}}, Mode::constant, 1);
  spec.axes[1].before.value = 2;
  EXPECT_TRUE(comes_before(spec.axes[0].before, 0, 1));
  EXPECT_FALSE(comes_before(spec.axes[1].before, 1, 0));
  EXPECT_TRUE(owns_corners(spec.axes[1].before));
  EXPECT_THAT(pad(view(&cell, {1, 1}), spec).values<int>(), ElementsAre(2, 1, 2, 5));
  spec.axes[1].before.mode = Mode::edge;
  EXPECT_FALSE(owns_corners(spec.axes[1].before));
  EXPECT_THAT(pad(view(&cell, {1, 1}), spec).values<int>(), ElementsAre(1, 1, 5, 5));
}

// The longitudes are axis 0. Their ramp starts from the cell that crossing the pole brought there.
TEST(Corners, APoleIsCrossedFirstOnAnyAxis) {
  const std::array cells{10, 20};
  Spec spec({{0, 2}, {1, 0}}, Mode::linear_ramp);
  EXPECT_EQ(pole_axis(spec), std::nullopt);
  spec.axes[1].before.mode = Mode::pole;
  spec.lon_axis = 0;
  EXPECT_EQ(pole_axis(spec), 1);
  EXPECT_TRUE(comes_before(spec.axes[1].before, 1, 0));
  EXPECT_THAT(pad(view(cells.data(), {2, 1}), spec).values<int>(),
              ElementsAre(20, 10, 10, 20, 5, 10, 0, 0));
}

}  // namespace
}  // namespace ndpad::test
