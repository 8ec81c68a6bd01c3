// fill_halo, unpad and pad_to.
#include <gmock/gmock.h>

#include <array>

#include "halo_cases.hpp"

namespace ndpad::test {
namespace {

using testing::ElementsAre;

auto refusal(const char* text) { return testing::ThrowsMessage<Error>(testing::StartsWith(text)); }

void check_on_cpu(int count, bool computes, std::int64_t fewest_bytes, std::int64_t most_bytes) {
  check_halos(count, computes, fewest_bytes, most_bytes, fill_halo,
              [](const View& body, const Spec& spec, const View& out) { pad(body, spec, out); });
}

class Halo : public OnEachSimd {};

TEST_P(Halo, CopiesAsPadDoes) { check_on_cpu(2500, false, 0, 32 << 10); }

TEST_P(Halo, ComputesAsPadDoes) { check_on_cpu(1200, true, 0, 16 << 10); }

TEST_P(Halo, SharesLargeArraysAmongThreads) { check_on_cpu(20, false, 1 << 20, 2 << 20); }

// Each row has a page of body that cannot be written, with its borders on the pages beside it.
TEST_P(Halo, NeverWritesTheBody) {
  const std::int64_t page = getpagesize();
  Random random(0);
  const GuardedArray memory(Layout::contiguous(dtype_of<std::byte>(), {24 * page}), random);
  for (const std::int64_t width : {1, 2, 3, 40, 700}) {
    for (int mode = 0; mode <= static_cast<int>(Mode::pole_reflect); ++mode) {
      Spec spec({{2, 2}, {width, width}}, static_cast<Mode>(mode));
      if (is_pole(spec.axes[0].before.mode)) {
        spec.lon_axis = 1;
        spec.axes[1].before.mode = spec.axes[1].after.mode = Mode::wrap;
      }
      for (std::int64_t row = 2; row < 6; ++row) {
        ASSERT_EQ(mprotect(&memory.memory[(3 * row + 1) * page], page, PROT_READ), 0);
      }
      const View array{&memory.memory[page - 4 * width],
                       {dtype_of<std::int32_t>(), {8, page / 4 + 2 * width}, {3 * page, 4}}};
      // The copy kernels change after a few runs.
      for (int run = 0; run < 6; ++run) fill_halo(array, spec);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Simd, Halo, testing::ValuesIn(available_simd()));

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
