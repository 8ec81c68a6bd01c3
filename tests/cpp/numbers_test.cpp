// 16-bit floats, and the conversion of fills.
#include "rules/numbers.hpp"

#include <cmath>

#include "support.hpp"

namespace ndpad::test {
namespace {

// Checks every value, each midpoint between neighbours, and the doubles beside that midpoint.
template <class T>
void check_rounding(std::uint16_t infinity) {
  for (std::uint16_t bits = 0; bits + 1 < infinity; ++bits) {
    const double low = widen(T{bits});
    const double middle = (low + widen(T{static_cast<std::uint16_t>(bits + 1)})) / 2;
    ASSERT_EQ(cast<T>(low).bits, bits);
    ASSERT_EQ(cast<T>(-low).bits, bits | 0x8000);
    ASSERT_EQ(cast<T>(middle).bits, bits + bits % 2);
    ASSERT_EQ(cast<T>(std::nextafter(middle, 0)).bits, bits);
    ASSERT_EQ(cast<T>(std::nextafter(middle, 1e300)).bits, bits + 1);
  }
  EXPECT_EQ(cast<T>(1e300).bits, infinity);
  EXPECT_TRUE(std::isinf(widen(T{infinity})));
  EXPECT_TRUE(std::isnan(widen(quiet_nan<T>())));
}

TEST(Half, Float16RoundsOnceToNearestEven) {
  EXPECT_EQ(widen(float16{0x3c00}), 1);
  EXPECT_EQ(widen(float16{0x7bff}), 65504);
  EXPECT_EQ(widen(float16{1}), 0x1p-24);
  check_rounding<float16>(0x7c00);
}

TEST(Half, BFloat16RoundsOnceToNearestEven) { check_rounding<bfloat16>(0x7f80); }

template <class T>
T converted(const Scalar& value) {
  return load<T>(value.to(dtype_of<T>()).bytes());
}

TEST(Scalar, ConvertsExactly) {
  EXPECT_EQ(converted<std::int64_t>((1ULL << 53) + 1), 9007199254740993);
  EXPECT_EQ(converted<std::int64_t>(-0x1p63), INT64_MIN);
  EXPECT_EQ(converted<std::uint8_t>(255.0), 255);
  EXPECT_EQ(converted<int>(std::complex(3.0, 0.0)), 3);
  EXPECT_EQ(converted<float>(0.1), 0.1F);
  EXPECT_EQ(converted<float>((1LL << 60) + (1LL << 36) + 1), 0x1.000002p60F);
  EXPECT_EQ(converted<double>(Scalar()), 0);
}

TEST(Scalar, RefusesWhatTheTypeCannotHold) {
  EXPECT_THROW(converted<std::uint8_t>(300), Error);
  EXPECT_THROW(converted<std::uint64_t>(-1), Error);
  EXPECT_THROW(converted<std::int64_t>(0x1p63), Error);
  EXPECT_THROW(converted<int>(4.5), Error);
  EXPECT_THROW(converted<int>(NAN), Error);
  EXPECT_THROW(converted<bool>(2), Error);
  EXPECT_THROW(converted<float16>(1e6), Error);
  EXPECT_THROW(converted<float16>(65520), Error);
  EXPECT_THROW(converted<float>(std::complex(1.0, 1.0)), Error);
}

}  // namespace
}  // namespace ndpad::test
