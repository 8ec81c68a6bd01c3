// The boxes beyond a pole.
#include "plan/poles.hpp"

#include <array>

#include "support/run_boxes.hpp"

namespace ndpad::test {
namespace {

TEST(Poles, SplitAPadIntoTheRowsBetweenThemAndThoseBeyond) {
  const std::array cells{1, 2, 3, 4, 5, 6, 7, 8};
  Spec spec({{1, 1}, {1, 0}}, Mode::pole);
  spec.axes[1].before.mode = Mode::wrap;
  spec.lon_axis = 1;
  const Box whole(view(cells.data(), {2, 4}).layout, spec,
                  Layout::contiguous(dtype_of<int>(), {4, 5}));
  const auto written_by = [&](const std::vector<BoxCopy>& boxes) {
    std::vector<int> output(20);
    run_boxes(boxes, dtype_of<int>(), cells.data(), output.data());
    return output;
  };
  std::vector<BoxCopy> between;
  between_poles(whole).add_to(between, Device::cpu);
  EXPECT_EQ(written_by(between),
            (std::vector{0, 0, 0, 0, 0, 4, 1, 2, 3, 4, 8, 5, 6, 7, 8, 0, 0, 0, 0, 0}));
  std::vector<BoxCopy> beyond;
  add_pole_borders(beyond, whole, Device::cpu);
  EXPECT_EQ(beyond.size(), 2);
  EXPECT_EQ(written_by(beyond),
            (std::vector{2, 3, 4, 1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 6, 7, 8, 5, 6}));
}

TEST(Poles, TakeFewBoxesHoweverWideTheBorders) {
  for (const Mode longitudes : {Mode::constant, Mode::edge, Mode::reflect, Mode::wrap}) {
    Spec spec({{100001, 100002}, {100003, 100004}}, longitudes);
    spec.axes[0].before.mode = spec.axes[0].after.mode = Mode::pole;
    spec.lon_axis = 1;
    const Layout input = Layout::contiguous(dtype_of<int>(), {3, 4});
    const Layout output = Layout::contiguous(input.dtype, output_shape(input.shape, spec));
    std::vector<BoxCopy> beyond;
    add_pole_borders(beyond, {input, spec, output}, Device::cpu);
    // Each side has up to two mirror images, whose nine runs may each break in two.
    EXPECT_LE(beyond.size(), 2 * (2 * 18 + 2)) << to_string(longitudes);
  }
}

}  // namespace
}  // namespace ndpad::test
