// pad(), Plan and Array, and what they refuse.

#include <array>

#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

constexpr std::array<int, 6> six{1, 2, 3, 4, 5, 6};

TEST(Pad, PadsIntoNewMemory) {
  const Array result = pad(view(six.data(), {2, 3}), Spec({{0, 1}, {1, 0}}, Mode::constant, 9));
  EXPECT_EQ(result.shape(), (Dims{3, 4}));
  EXPECT_THAT(result.values<int>(), ElementsAre(9, 1, 2, 3, 9, 4, 5, 6, 9, 9, 9, 9));
  EXPECT_EQ(result.at<int>({1, 2}), 5);
  expect_refusal([&] { return result.at<int>({3, 0}); }, "index (3, 0) is outside (3, 4)");
  expect_refusal([&] { return result.values<float>(); }, "asked for float32, but it holds int32");
}

TEST(Pad, KeepsOrTakesTheMemoryOrder) {
  const ConstView transposed = view(six.data(), {3, 2}, {1, 3});
  const Spec spec({{1, 0}, {0, 0}}, Mode::edge);
  EXPECT_THAT(pad(transposed, spec).values<int>(), ElementsAre(1, 1, 2, 3, 4, 4, 5, 6));
  EXPECT_THAT(pad(transposed, spec, Order::c).values<int>(), ElementsAre(1, 4, 1, 4, 2, 5, 3, 6));
}

TEST(Pad, PlanRunsOnManyArrays) {
  const Plan plan(Layout::contiguous(dtype_of<int>(), {3}), Spec({{2, 0}}, Mode::reflect));
  std::array<int, 5> out{};
  plan.run(six.data(), out.data());
  EXPECT_THAT(out, ElementsAre(3, 2, 1, 2, 3));
  EXPECT_THAT(plan.run(&six[3]).values<int>(), ElementsAre(6, 5, 4, 5, 6));
}

TEST(Pad, PadsStructs) {
  using Rgb = std::array<std::uint8_t, 3>;
  const Rgb pixel{1, 2, 3};
  const Array result = pad(view(&pixel, {1}), Spec({{1, 0}}, Mode::constant, Rgb{7, 8, 9}));
  EXPECT_THAT(result.values<Rgb>(), ElementsAre(Rgb{7, 8, 9}, pixel));
  expect_refusal([&] { pad(view(&pixel, {1}), Spec({{1, 0}}, Mode::mean)); }, "with numbers");
  expect_refusal([&] { pad(view(&pixel, {1}), Spec({{1, 0}}, Mode::constant, 1)); }, "int32");
}

TEST(Pad, HugeWidthsThatCancelCostNothing) {
  constexpr std::int64_t far = std::int64_t{3} << 60;
  const auto padded = [](Mode mode) {
    const Array result = pad(view(six.data(), {3}), Spec({{-far, far}}, mode));
    return std::vector(result.values<int>().begin(), result.values<int>().end());
  };
  EXPECT_THAT(padded(Mode::wrap), ElementsAre(1, 2, 3));
  EXPECT_THAT(padded(Mode::maximum), ElementsAre(3, 3, 3));
  EXPECT_THAT(padded(Mode::linear_ramp), ElementsAre(0, 0, 0));
}

TEST(Pad, PadsFromAnExitHandler) {
  const auto pad_and_exit = [] {
    const auto first = [] {
      return pad(view(six.data(), {3}), Spec({{1, 0}}, Mode::wrap)).at<int>({0});
    };
    std::atexit([] { std::_Exit(decltype(first)()()); });
    std::exit(first() + 1);
  };
  EXPECT_EXIT(pad_and_exit(), testing::ExitedWithCode(3), "");
}

TEST(Pad, RefusesAResultThatIsTooLarge) {
  EXPECT_THAT(
      [] {
        pad(view(six.data(), {6}), Spec({{1LL << 58, 0}}, Mode::edge));
      },
      ThrowsMessage<OutOfMemory>(HasSubstr("pad: cannot allocate")));
}

TEST(Pad, RefusesBadOutputsWithoutWriting) {
  std::array<int, 8> memory{1, 2, 3, 4, 5, 6, 7, 8};
  const auto into = [&](const View& output) {
    return [=, &memory] { pad(view(memory.data(), {2}), Spec({{1, 1}}, Mode::wrap), output); };
  };
  std::array<float, 4> floats{};
  expect_refusal(into(view(&memory[2], {5})), "out has shape (5,), but the result has shape (4,)");
  expect_refusal(into(view(floats.data(), {4})), "out has dtype float32");
  expect_refusal(into(view(&memory[1], {4})), "may overlap the input");
  expect_refusal(into(view(&memory[4], {4}, {-1})), "may overlap the input");
  expect_refusal(into(view(&memory[4], {4}, {0})), "may overlap itself");
  expect_refusal(into(view(&memory[4], {4}, {})), "one stride for each axis");
  expect_refusal(into(view(static_cast<int*>(nullptr), {4})), "null pointer");
  EXPECT_THAT(memory, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
}

TEST(Pad, TakesInterleavedSlicesOfOneArray) {
  std::array<int, 8> memory{1, 0, 2, 0, 0, 0, 0, 0};
  pad(view(memory.data(), {2}, {2}), Spec({{1, 1}}, Mode::wrap), view(&memory[1], {4}, {2}));
  EXPECT_THAT(memory, ElementsAre(1, 2, 2, 1, 0, 2, 0, 1));
}

}  // namespace
}  // namespace ndpad::test
