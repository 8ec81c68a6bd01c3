// The computing modes against a plain axis-by-axis reference, within a tolerance. The Python tests
// compare every bit with NumPy.
#include "support/compute_reference.hpp"

namespace ndpad::test {
namespace {

using Compute = OnEachSimd;

TEST_P(Compute, SmallDoubleArrays) { check_computed<double>(2000, 3000, 1e-11); }

TEST_P(Compute, FloatArraysThatThreadsShare) { check_computed<float>(200, 150000, 1e-4); }

TEST_P(Compute, MeansDoNotDependOnThreadsOrInstructionSet) {
  Random random(1);
  std::vector<double> values(600000);
  for (double& value : values) value = static_cast<double>(random.between(1, 1 << 30)) / 7;
  for (const Dims& shape : {Dims{600000, 1}, Dims{3, 200000}, Dims{40000, 15}, Dims{600, 1000}}) {
    const auto mean_with = [&](int threads, std::string_view simd) {
      set_num_threads(threads);
      set_simd(simd);
      const Array result = pad(view(values.data(), shape), Spec({{1, 0}, {0, 1}}, Mode::mean));
      return Line(result.values<double>().begin(), result.values<double>().end());
    };
    EXPECT_TRUE(mean_with(1, "portable") == mean_with(5, GetParam())) << to_string(shape);
  }
}

INSTANTIATE_TEST_SUITE_P(Simd, Compute, testing::ValuesIn(available_simd()));

}  // namespace
}  // namespace ndpad::test
