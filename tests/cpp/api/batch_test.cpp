// stack() and concatenate() against an element-by-element reference.
#include "support/batch_cases.hpp"

namespace ndpad::test {
namespace {

using Batches = OnEachSimd;

TEST_P(Batches, Stacks) {
  const auto on_cpu = [](Views items, const Stacking& how, const View& to) {
    stack(items, how, to);
  };
  check_stacks(1500, 2000, on_cpu);
  check_stacks(100, 200000, on_cpu);
}

TEST_P(Batches, Concatenations) {
  const auto on_cpu = [](Views items, std::size_t axis, const Spec& spec, const View& output) {
    concatenate(items, axis, spec, output);
  };
  check_concatenations(1500, 2000, on_cpu);
  check_concatenations(100, 100000, on_cpu);
}

TEST_P(Batches, NewResultsAndErrors) {
  const std::array<int, 4> values{1, 2, 6, 4};
  const std::array<ConstView, 2> items{view(values.data(), {3}), view(&values[3], {1})};
  const auto listed = [](const Array& array) {
    return std::vector(array.values<int>().begin(), array.values<int>().end());
  };
  EXPECT_EQ(listed(stack(items, {.multiple = {4}, .align = {Align::end}, .value = 9})),
            (std::vector{9, 1, 2, 6, 9, 9, 9, 4}));
  EXPECT_EQ(listed(stack(items, {.shape = {4}, .mode = Mode::mean})),
            (std::vector{1, 2, 6, 3, 4, 4, 4, 4}));
  EXPECT_EQ(listed(concatenate(items, 0, Spec({{1, -1}}, Mode::maximum))),
            (std::vector{6, 1, 2, 6}));
  EXPECT_THROW(stack({}), Error);
  EXPECT_THROW(stack(items, {.shape = {2}}), Error);
  EXPECT_THROW(stack(items, {.value = 0.5}), Error);
  EXPECT_THROW(stack(items, {}, view(const_cast<int*>(values.data()), {2, 3})), Error);
  EXPECT_THROW(concatenate(items, 1, Spec({{0, 0}}, Mode::edge)), Error);
}

INSTANTIATE_TEST_SUITE_P(Simd, Batches, testing::Values(available_simd().front()));

}  // namespace
}  // namespace ndpad::test
