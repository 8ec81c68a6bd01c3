// The terms of an axis's adjoint, against a plain scatter.
#include "plan/terms.hpp"

#include "support/gradient_reference.hpp"

namespace ndpad::test {
namespace {

Values gathered(const std::vector<Term>& terms, const Values& source, std::int64_t size) {
  Values sums(size);
  for (const Term& term : terms) {
    for_each_index({term.count, term.repeats}, [&](const Dims& index) {
      const std::int64_t cell = term.source + index[0] * term.step + index[1] * term.period;
      sums.at(term.target + index[0]) += source.at(cell) * term.weight.at<double>(cell);
    });
  }
  return sums;
}

TEST(Terms, GiveTheAdjointWithOrWithoutNarrowing) {
  const auto is_close = [](double a, double b) { return std::abs(a - b) < 1e-7; };
  for (int seed = 0; seed < scaled(3000); ++seed) {
    Random random(seed);
    const std::int64_t size = random.between(1, 9);
    const auto side = [&] {
      return Side{
          random.between(-12, random.pick({12, 40, 500})),
          random.pick({Mode::constant, Mode::edge, Mode::reflect, Mode::symmetric, Mode::wrap,
                       Mode::linear_ramp, Mode::reflect_odd, Mode::symmetric_odd,
                       Mode::antisymmetric, Mode::dirichlet, Mode::neumann})};
    };
    const AxisSpec sides{side(), side()};
    if (size + sides.before.width + sides.after.width < 1) continue;
    Values grad(size + sides.before.width + sides.after.width);
    for (double& value : grad) value = static_cast<double>(random.between(-9, 9));
    const Values expected = line_gradient(Values(size), grad, sides);

    const AxisAdjoint adjoint = adjoint_of(size, sides);
    ASSERT_LE(adjoint.terms().size(), most_terms) << "seed " << seed;
    ASSERT_TRUE(std::ranges::equal(gathered(adjoint.terms(), grad, size), expected, is_close))
        << "seed " << seed;
    const auto [first_terms, rest] = narrow_borders(adjoint);
    const Values narrowed = gathered(first_terms, grad, rest.source_size);
    ASSERT_TRUE(std::ranges::equal(gathered(rest.terms(), narrowed, size), expected, is_close))
        << "seed " << seed;
  }
}

TEST(Terms, NarrowingLeavesFewRepeatsAfterFewRounds) {
  AxisAdjoint adjoint = adjoint_of(3, {{1LL << 40, Mode::wrap}, {1LL << 40, Mode::edge}});
  for (int round = 0; round < 6; ++round) adjoint = narrow_borders(adjoint).rest;
  EXPECT_LE(adjoint.repeats(), most_narrowed_repeats);
}

}  // namespace
}  // namespace ndpad::test
