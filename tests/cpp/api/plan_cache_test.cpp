// Which plans a thread keeps, and for how long.
#include "api/plan_cache.hpp"

#include <set>

#include "support/common.hpp"

namespace ndpad::test {
namespace {

class PlanCache : public testing::Test {
 protected:
  void SetUp() override { forget_plans(); }
  void TearDown() override {
    forget_plans();
    set_simd(available_simd().front());
  }

  static PlanKey key(std::uint64_t call) {
    PlanKey key(PlanKey::Source::arguments);
    key.add(call);
    return key;
  }

  // Makes a call, and returns whether it had to be planned.
  bool is_planned(const PlanKey& key, std::int64_t new_bytes = 0) {
    const Sighting seen = look_up(key);
    if (seen.repeats && !seen.plan) keep(key, plan_, new_bytes);
    return !seen.plan;
  }

  bool is_kept_in_a_loop(const PlanKey& key, std::int64_t new_bytes = 0) {
    for (int i = 0; i < 2; ++i) is_planned(key, new_bytes);
    return !is_planned(key, new_bytes);
  }

  void make_new_calls(int count) {
    for (int i = 0; i < count; ++i) ASSERT_FALSE(look_up(key(next_new_++)).repeats);
  }

  const Layout layout_ = Layout::contiguous(dtype_of<int>(), {3});
  const Spec spec_{{{1, 1}}, Mode::constant, 7};
  const Plan plan_{layout_, spec_};
  std::uint64_t next_new_ = 1000;
};

TEST_F(PlanCache, KeepsAPlanOnceItsCallRepeats) {
  int made = 0;
  const auto make = [&] {
    ++made;
    return plan_;
  };
  for (const int expected : {1, 2, 2, 2}) {
    cached_plan(key(1), make);
    EXPECT_EQ(made, expected);
  }
  forget_plans();
  EXPECT_TRUE(is_planned(key(1)));
}

TEST_F(PlanCache, KeepsNothingOfAStreamOfNewCalls) {
  for (int call = 0; call < 100; ++call) cached_plan(key(call), [&] { return plan_; });
  for (int call = 0; call < 100; ++call) EXPECT_FALSE(look_up(key(call)).plan.has_value());
}

TEST_F(PlanCache, KeepsALoopsPlansAmidNewCalls) {
  for (int round = 0; round < 500; ++round) {
    for (int call = 0; call < 8; ++call) ASSERT_EQ(is_planned(key(call)), round < 2) << round;
    // Ever more of them, until they outnumber the cache's places between two rounds.
    make_new_calls(2 * round);
  }
}

TEST_F(PlanCache, DropsAPlanWhoseCallHasStopped) {
  ASSERT_TRUE(is_kept_in_a_loop(key(1)));
  make_new_calls(10000);
  EXPECT_TRUE(is_planned(key(1)));
}

TEST_F(PlanCache, CapsTheNewBytesOfItsPlans) {
  EXPECT_FALSE(is_kept_in_a_loop(key(1), 65 << 20));
  EXPECT_TRUE(is_kept_in_a_loop(key(2), 40 << 20));
  EXPECT_FALSE(is_kept_in_a_loop(key(3), 40 << 20));
  EXPECT_TRUE(is_kept_in_a_loop(key(4), 20 << 20));
  EXPECT_TRUE(is_kept_in_a_loop(key(5), 0));
  // Plans that are overdue make room.
  make_new_calls(100);
  EXPECT_TRUE(is_kept_in_a_loop(key(3), 40 << 20));
}

TEST_F(PlanCache, KeepsNothingForAKeyThatIsTooLong) {
  PlanKey long_key = key(1);
  long_key.add(std::string(100000, 'x'));
  EXPECT_FALSE(is_kept_in_a_loop(long_key));
}

TEST_F(PlanCache, SharesNoPlanBetweenCallsThatDiffer) {
  // Copies of a plan refer to one layout. Holding them all keeps an address from being reused.
  std::vector<Plan> held;
  std::set<const Layout*> distinct;
  const auto expect_its_own = [&](const Layout& input, const Spec& spec, Destination output) {
    for (int i = 0; i < 3; ++i) held.emplace_back(input, spec, output);
    const Layout* identity = &held.back().input_layout();
    EXPECT_EQ(identity, &held.end()[-2].input_layout()) << "case " << distinct.size();
    EXPECT_TRUE(distinct.insert(identity).second) << "case " << distinct.size();
  };
  const Layout strided{layout_.dtype, {3}, {8}};
  expect_its_own(strided, spec_, Order::keep);
  for (const std::int64_t stride : {4, 8}) {
    expect_its_own(layout_, spec_, Layout{layout_.dtype, {5}, {stride}});
  }
  for (const Scalar& fill : {Scalar(8), Scalar(0.0F), Scalar(-0.0F), Scalar()}) {
    Spec spec = spec_;
    spec.axes[0].after.value = fill;
    expect_its_own(layout_, spec, Order::keep);
  }
  for (const int last_channel : {3, 4}) {
    Spec spec({{0, 0}}, Mode::constant);
    spec.fill = {0, {1, 2, last_channel}};
    expect_its_own(layout_, spec, Order::keep);
  }
  for (const std::string_view name : available_simd()) {
    set_simd(name);
    expect_its_own(layout_, spec_, Order::keep);
  }
}

}  // namespace
}  // namespace ndpad::test
