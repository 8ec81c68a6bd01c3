// `negate`, against a pole that is crossed alone and then negated cell by cell.
#include "plan/negation.hpp"

#include "rules/corners.hpp"
#include "rules/numbers.hpp"
#include "support/compute_cases.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

Array crossed_and_negated(const View& input, const Spec& spec, std::size_t lat) {
  Spec poles(std::vector<Widths>(spec.axes.size()), Mode::wrap);
  poles.lon_axis = spec.lon_axis;
  const AxisSpec& sides = poles.axes[lat] = spec.axes[lat];
  Array crossed = pad(input, poles, Order::c);
  double* cell = crossed.values<double>().data();
  for_each_index(crossed.shape(), [&](const Dims& index) {
    const std::int64_t position = index[lat] - sides.before.width;
    const Mode mode = (position < 0 ? sides.before : sides.after).mode;
    if (reference_is_mirrored(mode == Mode::pole_reflect, input.layout.shape[lat], position) &&
        reference_negates(spec, crossed.shape(), index)) {
      *cell = -*cell;
    }
    ++cell;
  });
  return crossed;
}

TEST(Negation, ComesBeforeTheBordersOfOtherAxes) {
  for (int seed = 0; seed < scaled(600); ++seed) {
    Random random(seed);
    auto [shape, spec] = random_computing_request(random, 600);
    if (shape.size() < 2) continue;
    add_poles(random, shape, spec);
    const std::optional<std::size_t> lat = pole_axis(spec);
    if (!lat) continue;
    for (Side* side : {&spec.axes[*lat].before, &spec.axes[*lat].after}) {
      *side = {std::abs(side->width), random.pick({Mode::pole, Mode::pole_reflect})};
    }
    add_negation(random, shape, spec);
    const GuardedArray input(random.layout(dtype_of<double>(), shape, true), random);
    for_each_index(shape, [&](const Dims& index) {
      store(input.at(index), static_cast<double>(random.between(-99, 99)));
    });
    Spec others;
    others.axes = spec.axes;
    others.axes[*lat] = {};
    const Array expected = pad(crossed_and_negated(input.view, spec, *lat), others, Order::c);
    const Array actual = pad(input.view, spec, Order::c);
    const auto is_close = [](double a, double b) { return std::abs(a - b) < 1e-6; };
    ASSERT_TRUE(std::ranges::equal(actual.values<double>(), expected.values<double>(), is_close))
        << "seed " << seed << ": " << describe(input.view.layout, spec, actual.layout());
  }
}

TEST(Negation, TakesFewPassesHoweverWideTheBorders) {
  Spec spec({{0, 0}, {100001, 100002}, {0, 0}}, Mode::pole);
  spec.lon_axis = 2;
  spec.negate = {0, {1, 3, 5, -1}};
  const Dims shape{8, 3, 4};
  const Layout output = Layout::contiguous(dtype_of<int>(), output_shape(shape, spec));
  EXPECT_LE(negate_beyond_poles(shape, spec, output).size(), 4);
}

TEST(Negation, RefusesIndicesWithoutAnAxis) {
  Spec spec({{1, 1}, {0, 0}}, Mode::pole);
  spec.lon_axis = 1;
  spec.negate = {std::nullopt, {0}};
  expect_refusal([&] { return output_shape({2, 2}, spec); }, "needs channel_axis");
}

}  // namespace
}  // namespace ndpad::test
