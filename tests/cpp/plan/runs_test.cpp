// The runs of an axis, against the source of each cell.
#include "plan/runs.hpp"

#include "support/common.hpp"

namespace ndpad::test {
namespace {

// A source index for each cell, or -1 - i for the fill i.
std::vector<std::int64_t> cells_of(const Runs& runs, const AxisMap& axis) {
  std::vector<std::int64_t> cells;
  for (const Run& run : runs) {
    EXPECT_GT(run.count, 0);
    for (std::int64_t i = 0; i < run.count; ++i) {
      const std::int64_t period = axis.gap + 1;
      switch (run.kind) {
        case Run::Kind::copy:
          cells.push_back(run.source + i * run.step);
          break;
        case Run::Kind::fill:
          cells.push_back(-1 - run.fill);
          break;
        case Run::Kind::repeat:  // This throws if it reads before the range.
          cells.push_back(cells.at(cells.size() - run.source));
          break;
        case Run::Kind::spread:
          cells.push_back(i % period == 0 ? run.source + i / period : -1 - axis.before.fill);
          break;
      }
    }
  }
  return cells;
}

std::int64_t expected_cell(const AxisMap& axis, std::int64_t position) {
  if (position >= 0 && position < axis.size) {
    return position % (axis.gap + 1) == 0 ? position / (axis.gap + 1) : -1 - axis.before.fill;
  }
  const Border border = position < 0 ? axis.before : axis.after;
  return border.fill == no_fill ? reference_source(border.mode, axis.size, position)
                                : -1 - border.fill;
}

TEST(Runs, GiveAnyRangeOfAnAxis) {
  for (int seed = 0; seed < scaled(20000); ++seed) {
    Random random(seed);
    const std::int64_t gap = random.one_in(5) ? random.between(1, 4) : 0;
    const auto border = [&](int fill) -> Border {
      if (gap > 0 || random.one_in(5)) return {Mode::constant, fill};
      return {random.pick({Mode::edge, Mode::reflect, Mode::symmetric, Mode::wrap})};
    };
    const std::int64_t far = random.pick<std::int64_t>({0, 0, 0, 1LL << 60, -(1LL << 60)});
    const AxisMap axis{random.between(0, 8) * (gap + 1) + 1,
                       random.between(1, 90),
                       far + random.between(-20, 50),
                       border(0),
                       border(1),
                       gap};
    const std::int64_t begin = random.one_in(2) ? 0 : random.between(0, axis.out_size);
    const std::int64_t end = random.between(begin, axis.out_size);
    std::vector<std::int64_t> expected;
    for (std::int64_t j = begin; j < end; ++j)
      expected.push_back(expected_cell(axis, j - axis.shift));
    ASSERT_EQ(cells_of(Runs(axis, begin, end), axis), expected) << "seed " << seed;
  }
}

TEST(Runs, AreNineAtMostHoweverWideTheBorders) {
  constexpr std::int64_t width = (std::int64_t{1} << 50) + 2;
  const AxisMap axis{5, 2 * width + 5, width, {Mode::reflect}, {Mode::reflect}};
  const Runs runs(axis, 0, axis.out_size);
  std::int64_t cells = 0;
  for (const ndpad::Run& run : runs) cells += run.count;
  EXPECT_LE(std::ranges::distance(runs), 9);
  EXPECT_EQ(cells, axis.out_size);
}

}  // namespace
}  // namespace ndpad::test
