// The specs that give no shape.
#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

TEST(OutputShape, RefusesBadSpecs) {
  const auto shape = [](const Dims& input, const std::vector<Widths>& widths) {
    return [=] { return output_shape(input, Spec(widths, Mode::reflect)); };
  };
  expect_refusal(shape({0}, {{1, 0}}), "pad: cannot extend axis 0 in mode 'reflect'");
  expect_refusal(shape({3}, {{-2, -2}}), "below zero");
  expect_refusal(shape({3}, {{INT64_MIN, INT64_MIN}}), "below zero");
  expect_refusal(shape({3}, {{INT64_MAX, -5}}), "overflow");
  expect_refusal(shape({3, 3}, {{1LL << 40, 0}, {1LL << 40, 0}}), "overflow");
  expect_refusal(shape({3, 3}, {{1, 1}}), "widths for 1 axes");
  expect_refusal(shape({-1}, {{1, 1}}), "negative size");
  expect_refusal([] { return Dims(std::vector<int>(65)); }, "at most 64");
}

}  // namespace
}  // namespace ndpad::test
