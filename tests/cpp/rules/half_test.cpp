// The rounding of 16-bit floats.
#include <cmath>

#include "rules/numbers.hpp"
#include "support/common.hpp"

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

}  // namespace
}  // namespace ndpad::test
