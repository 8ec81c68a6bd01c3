// The CPU's gradients against a plain scatter.
#include "support/gradient_reference.hpp"

namespace ndpad::test {
namespace {

void by_adjoint(const View& /*primal*/, const View& grad, const Spec& spec, const View& output) {
  pad_adjoint(grad, spec, output);
}

void by_vjp(const View& primal, const View& grad, const Spec& spec, const View& output) {
  pad_vjp(primal, grad, spec, output);
}

using Gradient = OnEachSimd;

TEST_P(Gradient, CopyingModesAreExact) {
  check_gradients<float>(1200, copying_modes, 6000, 0, by_adjoint);
  check_gradients<double>(400, copying_modes, 6000, 0, by_adjoint);
}

// A sum of many cells would stall in 16 bits.
TEST_P(Gradient, HalvesAreRoundedOnce) {
  check_gradients<float16>(400, copying_modes, 6000, 0, by_adjoint);
  check_gradients<bfloat16>(400, copying_modes, 6000, 0, by_adjoint);
}

TEST_P(Gradient, IntegersWrapAround) {
  check_gradients<std::int8_t>(200, whole_number_modes, 3000, 0, by_adjoint);
  check_gradients<std::uint16_t>(100, whole_number_modes, 3000, 0, by_adjoint);
  check_gradients<std::int64_t>(100, whole_number_modes, 3000, 0, by_adjoint);
}

TEST_P(Gradient, LinearModes) {
  check_gradients<double>(800, linear_modes, 6000, 1e-11, by_adjoint);
  check_gradients<bfloat16>(200, linear_modes, 3000, 4e-3, by_adjoint);
  check_gradients<long double>(100, linear_modes, 3000, 1e-11, by_adjoint);
}

TEST_P(Gradient, ModesThatSelect) {
  check_gradients<double>(600, selecting_modes, 4000, 1e-11, by_vjp);
  check_gradients<float16>(200, selecting_modes, 600, 1e-3, by_vjp);
}

TEST_P(Gradient, ArraysThatThreadsShare) {
  check_gradients<float>(250, copying_modes, 60000, 0, by_adjoint);
  check_gradients<float>(50, copying_modes, 400000, 0, by_adjoint);
  check_gradients<double>(25, linear_modes, 300000, 1e-11, by_adjoint);
  check_gradients<double>(15, selecting_modes, 300000, 1e-11, by_vjp);
}

// Many planes with thin borders, on both sides of each length at which the kernels change.
template <class T>
void check_planes() {
  for (int seed = 0; seed < scaled(30); ++seed) {
    Random random(seed);
    const auto columns = random.pick<std::int64_t>({3, 7, 8, 15, 16, 17, 31, 33, 48, 49, 64, 150});
    const auto rows = random.pick<std::int64_t>({2, 7, 40});
    const Dims shape{random.between(300, 400) / rows, rows, columns, random.pick({1, 1, 3})};
    const auto widths = [&] { return Widths{random.between(0, 3), random.between(0, 5)}; };
    const Spec spec({{0, 0}, widths(), widths(), {0, 0}},
                    random.pick({Mode::edge, Mode::reflect, Mode::wrap}));
    const GuardedArray grad(Layout::contiguous(dtype_of<T>(), output_shape(shape, spec)), random);
    const GuardedArray output(Layout::contiguous(dtype_of<T>(), shape), random);
    for_each_index(grad.view.layout.shape, [&](const Dims& index) {
      store(grad.at(index), cast<T>(random.between(-999, 999) / 7.0));
    });
    const std::string_view tested = simd();
    set_simd("portable");
    const Array portable = pad_adjoint(grad.view, spec);
    set_simd(tested);
    pad_adjoint(grad.view, spec, output.view);
    const Values actual = read_values<T>(output.view);
    ASSERT_TRUE(actual == read_values<T>(portable)) << "seed " << seed;
    const auto close = [](double result, double exact) {
      return std::abs(result - exact) <= 0.01 + std::abs(exact) / 128;
    };
    for_each_index(shape, [&](const Dims& index) { store(output.at(index), cast<T>(0)); });
    ASSERT_TRUE(
        std::ranges::equal(actual, reference_gradient<T>(output.view, grad.view, spec), close))
        << "seed " << seed;
  }
}

TEST_P(Gradient, ThinBorders) {
  check_planes<float>();
  check_planes<double>();
  check_planes<float16>();
  check_planes<bfloat16>();
}

// The first axis has no cell of its own in the gradient, and each of its cells spans many tiles.
TEST_P(Gradient, ACropThatHidesTheInput) {
  Random random(0);
  const std::vector<float> grad(3 * 300 * 70, 1);
  const GuardedArray output(Layout::contiguous(dtype_of<float>(), {2, 300, 70}), random);
  pad_adjoint(view(grad.data(), {3, 300, 70}), Spec({{-2, 3}, {0, 0}, {0, 0}}, Mode::edge),
              output.view);
  Values expected(300 * 70, 0);
  expected.resize(2 * 300 * 70, 3);
  EXPECT_TRUE(read_values<float>(output.view) == expected);
}

// Each lap of an odd reflection adds to the weights of the two end cells, and they cancel.
TEST(Adjoint, OddReflectionAtTheEndsOfTheIndexRange) {
  const std::vector<double> grad(7, 1);
  for (std::int64_t far = INT64_MAX - 20; far < INT64_MAX - 7; ++far) {
    for (const Widths widths : {Widths{far, -far}, Widths{-far, far}}) {
      const Array result = pad_adjoint(view(grad.data(), {7}), Spec({widths}, Mode::reflect_odd));
      const double expected = 7 * static_cast<double>(widths.before) / 6;
      EXPECT_NEAR(result.at<double>({0}) / expected, 1, 1e-9);
      EXPECT_NEAR(result.at<double>({6}) / expected, -1, 1e-9);
    }
  }
}

// <pad(x), g> = <x, adjoint(g)>, which does not rest on the reference.
TEST(Adjoint, SatisfiesTheDotProductIdentity) {
  for (int seed = 0; seed < scaled(1500); ++seed) {
    Random random(seed);
    GradientCase chosen = random_gradient_case(random, dtype_of<double>(), linear_modes, 6000);
    for (auto& [before, after] : chosen.spec.axes) before.value = after.value = 0;
    Values x(dense_bytes(chosen.primal.shape, 1));
    Values g(dense_bytes(chosen.grad.shape, 1));
    for (Values* values : {&x, &g}) {
      for (double& value : *values) value = static_cast<double>(random.between(-999, 999)) / 7;
    }
    const Values padded =
        read_values<double>(pad(view(x.data(), chosen.primal.shape), chosen.spec));
    const Values folded =
        read_values<double>(pad_adjoint(view(g.data(), chosen.grad.shape), chosen.spec));
    double scale = 1;
    for (const double value : padded) scale += std::abs(value);
    ASSERT_NEAR(std::inner_product(padded.begin(), padded.end(), g.begin(), 0.0),
                std::inner_product(x.begin(), x.end(), folded.begin(), 0.0), 1e-10 * scale)
        << "seed " << seed;
  }
}

TEST_P(Gradient, BitsDoNotDependOnThreadsOrInstructionSet) {
  for (int seed = 0; seed < scaled(150); ++seed) {
    Random random(seed);
    const GradientCase chosen = random_gradient_case(
        random, dtype_of<float>(), seed % 2 == 0 ? copying_modes : linear_modes, 300000);
    std::vector<float> grad(dense_bytes(chosen.grad.shape, 1));
    for (float& value : grad) value = static_cast<float>(random.between(-20, 20)) / -7;
    const auto bytes_with = [&](int threads, std::string_view simd) {
      set_num_threads(threads);
      set_simd(simd);
      const Array result = pad_adjoint(view(grad.data(), chosen.grad.shape), chosen.spec);
      const auto bytes = std::as_bytes(result.values<float>());
      return std::vector(bytes.begin(), bytes.end());
    };
    ASSERT_TRUE(bytes_with(1, "portable") == bytes_with(5, GetParam())) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(Simd, Gradient, testing::ValuesIn(available_simd()));

}  // namespace
}  // namespace ndpad::test
