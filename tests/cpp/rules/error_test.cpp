// The operation and the problem that an error carries.
#include "support/common.hpp"
#include "support/matchers.hpp"

namespace ndpad::test {
namespace {

template <class Thrown, class Call>
std::array<std::string, 3> parts_of(Call call) {
  try {
    call();
  } catch (const Thrown& error) {
    return {std::string(error.operation()), error.problem(), error.what()};
  }
  return {};
}

TEST(Errors, HaveTheTwoPartsOfTheirMessage) {
  EXPECT_THAT(parts_of<Error>([] { throw Error(Fault::type, "stack", "item 2: no"); }),
              ElementsAre("stack", "item 2: no", "stack: item 2: no"));
  EXPECT_THAT(parts_of<OutOfMemory>([] { throw OutOfMemory("stack", "too big"); }),
              ElementsAre("stack", "too big", "stack: too big"));
}

TEST(Errors, InAnotherLibrarysWordsHaveNoOperation) {
  const auto in_numpys_words = [] { throw Error(Fault::value, "pad: as it says"); };
  EXPECT_THAT(parts_of<Error>([&] { in_name_of("stack", in_numpys_words); }),
              ElementsAre("", "pad: as it says", "pad: as it says"));
}

TEST(Errors, OfASharedRuleTakeTheInnermostName) {
  const auto inner = [] { in_name_of("unpad", [] { fail(Fault::fill, "width ", 3); }); };
  EXPECT_THAT(parts_of<Error>([&] { in_name_of("stack", inner); }),
              ElementsAre("unpad", "width 3", "unpad: width 3"));
  EXPECT_THAT(inner, testing::Throws<Error>(testing::Property(&Error::fault, Fault::fill)));
  const auto too_big = [] { throw OutOfMemory(shared_operation, "too big"); };
  EXPECT_EQ(parts_of<OutOfMemory>([&] { in_name_of("stack", too_big); })[0], "stack");
}

TEST(Errors, NameThePublicFunction) {
  int cell = 0;
  const View one = view(&cell, {1});
  const Spec two_axes({{0, 0}, {0, 0}}, Mode::edge);
  const auto expect = [](const char* name, const std::function<void()>& call) {
    EXPECT_THAT(parts_of<Error>(call),
                ElementsAre(name, "got widths for 2 axes, but shape (1,) has 1", testing::_));
  };
  expect("pad", [&] { pad(one, two_axes); });
  expect("pad_adjoint", [&] { pad_adjoint(one, two_axes); });
  expect("pad_vjp", [&] { pad_vjp(one, one, two_axes); });
  expect("fill_halo", [&] { fill_halo(one, two_axes); });
  expect("unpad", [&] { unpad(one, {{0, 0}, {0, 0}}); });
  expect("concatenate", [&] { concatenate(std::array<ConstView, 1>{one}, 0, two_axes); });
}

}  // namespace
}  // namespace ndpad::test
