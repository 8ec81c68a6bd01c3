// How a copy is reduced to few axes. boxes_test.cpp checks the values that such plans give.
#include "plan/copy_plan.hpp"

#include "support/common.hpp"

namespace ndpad::test {
namespace {

Layout floats(const Dims& shape) { return Layout::contiguous(dtype_of<float>(), shape); }

CopyPlan copy_of(const Layout& input, const Spec& spec, Order order = Order::keep) {
  return plan_copy(input, spec, result_layout(input, output_shape(input.shape, spec), order));
}

Dims out_sizes(const CopyPlan& plan) {
  Dims sizes;
  for (const CopyAxis& axis : plan.axes) sizes.push_back(axis.out_size);
  return sizes;
}

TEST(CopyPlan, MergesUnpaddedAxesAndMakesChannelsOneElement) {
  const Spec spec({{0, 0}, {0, 0}, {1, 1}, {0, 0}}, Mode::edge);
  const CopyPlan plan = copy_of(floats({4, 5, 6, 3}), spec);
  EXPECT_EQ(out_sizes(plan), (Dims{20, 8}));
  EXPECT_EQ(plan.element_size, 12);
}

TEST(CopyPlan, MergesOnlyWhatIsContiguous) {
  const Spec spec({{0, 0}, {0, 0}, {1, 1}, {0, 0}}, Mode::edge);
  const CopyPlan plan = copy_of({dtype_of<float>(), {4, 5, 6, 3}, {1000, 144, 24, 8}}, spec);
  EXPECT_EQ(out_sizes(plan), (Dims{4, 5, 8, 3}));
  EXPECT_EQ(plan.element_size, 4);
}

TEST(CopyPlan, KeepsAWideRowAsAnAxis) {
  const Spec spec({{1, 1}, {0, 0}}, Mode::edge);
  constexpr std::int64_t most = widest_merged_element / 4;
  EXPECT_EQ(out_sizes(copy_of(floats({3, most}), spec)), (Dims{5}));
  EXPECT_EQ(out_sizes(copy_of(floats({3, most + 1}), spec)), (Dims{5, most + 1}));
}

TEST(CopyPlan, MakesACropAnOffset) {
  const CopyPlan plan = copy_of(floats({6, 8}), Spec({{-1, -2}, {0, 0}}, Mode::reflect));
  EXPECT_EQ(out_sizes(plan), (Dims{24}));
  EXPECT_EQ(plan.in_offset, 32);
}

TEST(CopyPlan, FollowsTheOutputsOrder) {
  const Spec spec({{1, 0}, {1, 0}}, Mode::wrap);
  EXPECT_EQ(transposed_axis(copy_of(floats({3, 7}), spec)), std::nullopt);
  const CopyPlan plan = copy_of(floats({3, 7}), spec, Order::fortran);
  EXPECT_EQ(out_sizes(plan), (Dims{8, 4}));
  EXPECT_EQ(transposed_axis(plan), 0);
}

TEST(CopyPlan, HasOneFillForEqualNeighbours) {
  Spec spec({{1, 1}, {1, 1}}, Mode::constant, 7);
  spec.axes[1].after.value = 8;
  const CopyPlan plan = copy_of(floats({3, 3}), spec);
  EXPECT_TRUE(plan.fills == (std::vector<Fill>{Scalar(7.0F), Scalar(8.0F)}));
  EXPECT_EQ(plan.axes[1].before.fill, 0);
  EXPECT_EQ(plan.axes[1].after.fill, 1);
}

}  // namespace
}  // namespace ndpad::test
