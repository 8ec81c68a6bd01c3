// The small pads of a chunked axis, against the pad of all of it.
#include "plan/chunked_axis.hpp"

#include "support/compute_reference.hpp"

namespace ndpad::test {
namespace {

constexpr double side_value = 7;

Line padded_line(const Line& line, const AxisSpec& sides) {
  if (line.empty()) {
    Line borders(sides.before.width + sides.after.width, side_value);
    return borders;
  }
  Dims shape{std::ssize(line)};
  return pad_axis(line, shape, 0, sides);
}

TEST(ChunkedAxis, ItsPadsJoinToTheWholePad) {
  for (int seed = 0; seed < scaled(3000); ++seed) {
    Random random(seed);
    std::vector<std::int64_t> sizes(random.between(1, 4));
    std::vector<Line> chunks;
    Line whole;
    for (std::int64_t& size : sizes) {
      size = random.between(1, 5);
      for (double& cell : chunks.emplace_back(size)) {
        whole.push_back(cell = static_cast<double>(random.between(1, 999)));
      }
    }
    const auto side = [&] {
      return Side{random.between(-6, 40),
                  random.pick({Mode::constant, Mode::edge, Mode::reflect, Mode::symmetric,
                               Mode::wrap, Mode::reflect_odd, Mode::symmetric_odd,
                               Mode::antisymmetric, Mode::dirichlet, Mode::neumann}),
                  side_value};
    };
    const AxisSpec sides{side(), side()};
    if (std::ssize(whole) + sides.before.width + sides.after.width < 0) continue;
    const std::int64_t longest = random.between(1, 12);

    Line joined;
    for (const std::vector<ChunkPad>& pads : ChunkedAxis(sizes).cut(sides, 0, longest)) {
      const std::int64_t start = std::ssize(joined);
      for (const ChunkPad& each : pads) {
        Line read;
        for (const auto& [chunk, begin, end] : each.reads) {
          for (std::int64_t i = begin; i < end; ++i) read.push_back(chunks.at(chunk).at(i));
        }
        Line cells = padded_line(read, {{each.widths.before, each.mode, side_value},
                                        {each.widths.after, each.mode, side_value}});
        for (double& cell : cells) cell += side_value * static_cast<double>(each.missing);
        ASSERT_EQ(std::ssize(cells), each.count) << "seed " << seed;
        ASSERT_LE(each.reads.size(), 3) << "seed " << seed;  // Its source, and the two ends.
        joined.insert(joined.end(), cells.begin(), cells.end());
      }
      ASSERT_LE(std::ssize(joined) - start, longest) << "seed " << seed;
    }
    ASSERT_EQ(joined, padded_line(whole, sides)) << "seed " << seed;
  }
}

TEST(ChunkedAxis, EveryOtherImageBeyondAPoleIsFromAcrossTheGlobe) {
  std::vector<bool> across;
  for (const auto& pads :
       ChunkedAxis(std::array<std::int64_t, 1>{2}).cut({{}, {6, Mode::pole}}, 0, 2)) {
    across.push_back(pads.at(0).across_the_globe);
  }
  EXPECT_EQ(across, (std::vector{false, true, false, true}));
}

}  // namespace
}  // namespace ndpad::test
