// The table of modes, against what the library does in each.
#include "rules/modes.hpp"

#include <array>

#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

template <class Visitor>
void for_each_mode(Visitor visit) {
  for (std::size_t i = 0; i < mode_count; ++i) {
    SCOPED_TRACE(join(all_mode_traits[i].name, " at ", i));
    Spec spec({{7, 7}, {0, 0}}, static_cast<Mode>(i));
    spec.lon_axis = 1;
    visit(static_cast<Mode>(i), spec);
  }
}

template <class Call>
bool is_refused(Call call) {
  try {
    call();
    return false;
  } catch (const Error&) {
    return true;
  }
}

TEST(Modes, EachIsFoundByItsName) {
  EXPECT_EQ(mode_count, static_cast<std::size_t>(Mode::neumann) + 1);
  for_each_mode([](Mode mode, const Spec& /*spec*/) {
    const Mode named = parse_mode(to_string(mode));
    EXPECT_EQ(is_odd(mode) ? with_reflect_type(named, "odd") : named, mode);
  });
}

TEST(Modes, ThoseThatComputeAreThoseThatNeedNumbers) {
  for_each_mode([](Mode mode, const Spec& spec) {
    const Layout records = Layout::contiguous({Kind::opaque, 3}, {3, 2});
    EXPECT_EQ(is_refused([&] { return Plan(records, spec); }), is_computing(mode));
  });
}

TEST(Modes, ThoseThatSelectAreThoseThatAreNotAdditive) {
  for_each_mode([](Mode mode, const Spec& spec) {
    const auto first = [&](const std::array<double, 6>& cells) {
      return pad(view(cells.data(), {3, 2}), without_empty_borders(spec)).at<double>({3, 0});
    };
    const double excess =
        first({9, 9, 0, 0, 3, 3}) + first({0, 0, 9, 9, 3, 3}) - first({9, 9, 9, 9, 6, 6});
    EXPECT_EQ(std::abs(excess) > 1e-9, traits_of(mode).selects_by_value);
  });
}

// The ends are zero, so that an odd reflection only changes signs.
TEST(Modes, EachReadsTheCellsOfItsIndexMap) {
  for_each_mode([](Mode mode, const Spec& spec) {
    const Mode map = traits_of(mode).index_map;
    EXPECT_EQ(map != Mode::empty, is_index_map(mode) || alters_images(mode));
    if (map == Mode::empty) return;
    const std::array cells{0, 0, 1, 1, 2, 2, 0, 0};
    const Array padded = pad(view(cells.data(), {4, 2}), spec);
    for (std::int64_t row = 0; row < 18; ++row) {
      EXPECT_EQ(std::abs(padded.at<int>({row, 0})), cells[2 * reference_source(map, 4, row - 7)]);
    }
  });
}

TEST(Modes, AreParsedAsTyped) {
  EXPECT_EQ(parse_mode(" Replicate\r\n"), Mode::edge);
  expect_refusal([] { return parse_mode("mirror"); },
                 "unknown mode 'mirror'; the modes are constant");
  expect_refusal([] { return parse_mode("circular", {-1, 2}); }, "ambiguous");
}

}  // namespace
}  // namespace ndpad::test
