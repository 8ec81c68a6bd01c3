// The computing modes with negative widths: their values, and the memory that they take.
#include <gmock/gmock.h>

#include "cpu/executable.hpp"
#include "plan/gradient_plan.hpp"
#include "support/crop_cases.hpp"

namespace ndpad::test {
namespace {

void in_stages(const View& input, const Spec& spec, const View& output, std::int64_t stage_bytes) {
  cpu::Executable(plan_pad(input.layout, spec, output.layout, Device::cpu, stage_bytes),
                  cpu::current_isa())
      .run(static_cast<const std::byte*>(input.data), static_cast<std::byte*>(output.data));
}

std::int64_t staging_bytes(const Layout& input, const Spec& spec) {
  const Layout output = Layout::contiguous(input.dtype, output_shape(input.shape, spec));
  return plan_pad(input, spec, output).staging_bytes;
}

constexpr std::array computing_modes{
    Mode::linear_ramp, Mode::maximum,       Mode::minimum,       Mode::mean,      Mode::median,
    Mode::reflect_odd, Mode::symmetric_odd, Mode::antisymmetric, Mode::dirichlet, Mode::neumann};

TEST(Crops, GiveASliceOfTheUncroppedResult) {
  check_crops<std::int32_t>(1500, 3000, in_stages);
  check_crops<float>(1500, 3000, in_stages);
  check_crops<float>(60, 400000, in_stages);
}

// NumPy's 63 is 7 * (90 / 10), and its 62 is (7 / 10) * 90.
TEST(Crops, LeaveTheRoundingOfARampToAllItsLines) {
  const std::int64_t rows = 300000;
  std::vector<int> column(rows, 90);
  const Spec spec({{0, 1 - rows}, {10, 0}}, Mode::linear_ramp);
  EXPECT_EQ(pad(view(column.data(), {rows, 1}), spec).at<int>({0, 7}), 63);
  column.back() = 0;
  EXPECT_EQ(pad(view(column.data(), {rows, 1}), spec).at<int>({0, 7}), 62);
}

TEST(Crops, RefuseIntegersWhoseRoundingIsOutOfReach) {
  constexpr std::int64_t far = 1'000'000'000'000;
  const Spec spec({{far, -far}, {10, 0}}, Mode::linear_ramp, 5);
  const std::array<int, 1> integer{90};
  const std::array<double, 1> real{90};
  EXPECT_THAT(
      [&] {
        pad(view(integer.data(), {1, 1}), spec);
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("ramp of width 10 on axis 1")));
  EXPECT_EQ(pad(view(real.data(), {1, 1}), spec).at<double>({0, 7}), 5);
}

TEST(Crops, TakeStepsOnlyIfTheyRemoveCellsThatABorderReads) {
  const Layout input = Layout::contiguous(dtype_of<float>(), {1000});
  const Layout output = Layout::contiguous(input.dtype, {502});
  Spec spec({{2, -500}}, Mode::mean);
  EXPECT_FALSE(plan_pad(input, spec, output).steps.empty());
  spec.axes[0].before.stat_length = 500;
  const PadPlan in_place = plan_pad(input, spec, output);
  EXPECT_TRUE(in_place.steps.empty());
  EXPECT_EQ(in_place.passes.size(), 1);
  EXPECT_EQ(in_place.staging_bytes, 0);
}

TEST(Crops, StageLittle) {
  const std::vector<Dims> shapes{
      {1'000'000'000}, {20000, 20000}, {2, 20000, 20000}, {1000, 1000, 1000}, {150, 150, 150, 150}};
  for (const Dims& shape : shapes) {
    for (const Mode mode : computing_modes) {
      // A corner, nearly everything, and a part of a border.
      for (const std::int64_t kept : {50, -1, -2}) {
        std::vector<Widths> widths;
        for (const std::int64_t size : shape) {
          widths.push_back({9, kept > 0     ? std::min<std::int64_t>(kept - size, 0)
                               : kept == -1 ? -1
                                            : -size - 4});
        }
        Layout input = Layout::contiguous(dtype_of<float>(), shape);
        const std::int64_t result = dense_bytes(output_shape(shape, {widths, mode}), 4);
        EXPECT_LE(staging_bytes(input, {widths, mode}), (4 << 20) + result / 100)
            << describe(input, {widths, mode}, input);
        std::ranges::fill(input.strides, 0);
        EXPECT_LE(staging_bytes(input, {widths, mode}), 4 << 20)
            << describe(input, {widths, mode}, input);
      }
    }
  }
}

TEST(Crops, StageLittleOnManyShortAxes) {
  const Layout input = Layout::contiguous(dtype_of<float>(), Dims(std::vector(20, 2)));
  for (const Mode mode : computing_modes) {
    EXPECT_LE(staging_bytes(input, {std::vector(20, Widths{1, -1}), mode}), 32 << 20)
        << to_string(mode);
  }
}

TEST(Crops, LeaveAGradientSmallWhereAnEarlierStatisticIsWide) {
  constexpr std::int64_t size = 100000;
  const Layout primal = Layout::contiguous(dtype_of<float>(), {2, size});
  const Spec spec({{size, size}, {1, -size}}, Mode::maximum);
  const Layout grad = Layout::contiguous(primal.dtype, output_shape(primal.shape, spec));
  EXPECT_LE(plan_gradient(grad, &primal, spec, primal).scratch_bytes, 8 << 20);
}

}  // namespace
}  // namespace ndpad::test
