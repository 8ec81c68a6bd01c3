// What fill_halo() does with an empty side, and what it refuses.

#include <array>

#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

TEST(HaloRules, LaterAxesOwnTheCornersOfAnEmptySide) {
  const auto filled = [](Mode rows, Mode columns) {
    std::array cells{1, 2, 3, 4, 5, 6, 7, 8, 9};
    fill_halo(view(cells.data(), {3, 3}), [&] {
      Spec spec({{1, 1}, {1, 1}}, rows);
      spec.axes[1].before.mode = spec.axes[1].after.mode = columns;
      return spec;
    }());
    return cells;
  };
  EXPECT_THAT(filled(Mode::empty, Mode::wrap), ElementsAre(2, 2, 2, 5, 5, 5, 8, 8, 8));
  EXPECT_THAT(filled(Mode::wrap, Mode::empty), ElementsAre(1, 5, 3, 4, 5, 6, 7, 5, 9));
  EXPECT_THAT(filled(Mode::mean, Mode::empty), ElementsAre(1, 5, 3, 4, 5, 6, 7, 5, 9));
}

TEST(HaloRules, RefusesBeforeItWrites) {
  std::array cells{1, 2, 3, 4};
  const View array = view(cells.data(), {4});
  const Spec spec({{1, 1}}, Mode::edge);
  Spec spread({{0, 1}}, Mode::constant);
  spread.interior = {1};
  EXPECT_THAT([&] { fill_halo(array, Spec({{1, -1}}, Mode::edge)); }, refusal("fill_halo: widths"));
  EXPECT_THAT([&] { fill_halo(array, spread); }, refusal("fill_halo: interior"));
  EXPECT_THAT([&] { fill_halo(view(cells.data(), {4}, {0}), spec); },
              refusal("fill_halo: the array may overlap"));
  EXPECT_THAT([&] { fill_halo({nullptr, array.layout}, spec); }, refusal("fill_halo: got a null"));
  EXPECT_THAT(cells, ElementsAre(1, 2, 3, 4));
}

}  // namespace
}  // namespace ndpad::test
