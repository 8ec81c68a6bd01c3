// The copying modes against an element-by-element reference.
#include "support/copy_cases.hpp"
#include "support/copy_paths.hpp"

namespace ndpad::test {
namespace {

using Copy = OnEachSimd;

TEST_P(Copy, SmallArrays) { check_copies(6000, 0, 8 << 10, pad_normally); }

TEST_P(Copy, ReusedPlans) { check_copies(3000, 100, 40 << 10, pad_as_reused); }

TEST_P(Copy, ArraysThatThreadsShare) { check_copies(500, 64 << 10, 600 << 10, pad_normally); }

TEST_P(Copy, StreamedStores) { check_copies(600, 4 << 10, 400 << 10, pad_streamed); }

INSTANTIATE_TEST_SUITE_P(Simd, Copy, testing::ValuesIn(available_simd()));

}  // namespace
}  // namespace ndpad::test
