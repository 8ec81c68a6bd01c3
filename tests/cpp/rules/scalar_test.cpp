// The conversion of fills.
#include <cmath>

#include "rules/numbers.hpp"
#include "support/common.hpp"

namespace ndpad::test {
namespace {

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
