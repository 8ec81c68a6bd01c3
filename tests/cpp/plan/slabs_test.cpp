// Where a large pad is cut into slabs.
#include "plan/slabs.hpp"

#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

std::optional<Slabs> slabs_of(const Dims& shape, const Spec& spec) {
  return find_slabs(Layout::contiguous(dtype_of<float>(), shape), spec,
                    Layout::contiguous(dtype_of<float>(), output_shape(shape, spec)));
}

TEST(Slabs, AreAFewPlanesEachAndCoverTheArray) {
  const auto slabs = slabs_of({5, 64, 100, 100}, {{{0, 0}, {0, 0}, {1, 1}, {1, 1}}, Mode::mean});
  if (!slabs) FAIL();
  constexpr std::int64_t plane = 102 * 102 * 4;
  EXPECT_EQ(slabs->count, 5 * 22);
  EXPECT_THAT(slabs->axes, ElementsAre(FieldsAre(22, 3 * 40000, 3 * plane),
                                       FieldsAre(5, 64 * 40000, 64 * plane)));
  EXPECT_EQ(slabs->usual.input.shape, (Dims{1, 3, 100, 100}));
  EXPECT_EQ(slabs->last.output.shape, (Dims{1, 64 - 21 * 3, 102, 102}));
}

TEST(Slabs, NeedALargeArrayAndAnOuterAxisThatTheSpecLeavesAlone) {
  const Dims large{64, 100, 100};
  const Spec planes({{0, 0}, {1, 1}, {1, 1}}, Mode::constant);
  const auto is_cut_after = [&](auto change) {
    Spec spec = planes;
    change(spec);
    return slabs_of(large, spec).has_value();
  };
  EXPECT_TRUE(slabs_of(large, planes).has_value());
  EXPECT_FALSE(slabs_of({64, 10, 10}, planes).has_value());
  EXPECT_FALSE(is_cut_after([](Spec& spec) { spec.axes[0].after.width = -1; }));
  EXPECT_FALSE(is_cut_after([](Spec& spec) { spec.interior = {1, 0, 0}; }));
  EXPECT_FALSE(is_cut_after([](Spec& spec) { spec.lon_axis = 0; }));
  EXPECT_FALSE(is_cut_after([](Spec& spec) { spec.fill = {0, std::vector<Scalar>(64)}; }));
}

}  // namespace
}  // namespace ndpad::test
