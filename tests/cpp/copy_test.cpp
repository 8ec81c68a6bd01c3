// The copying modes against an element-by-element reference.
#include "copy_cases.hpp"
#include "cpu/copy/copier.hpp"
#include "cpu/copy/walker.hpp"
#include "plan/boxes.hpp"

namespace ndpad::test {
namespace {

void pad_normally(const View& input, const Spec& spec, const View& output) {
  pad(input, spec, output);
}

// A plan that is used again and again compiles larger programs. Running it in a scratch output
// first leaves the real one for that version alone.
void pad_as_reused(const View& input, const Spec& spec, const View& output) {
  Random random(0);
  const GuardedArray scratch(output.layout, random);
  for (int i = 0; i < cpu::Copier::runs_before_tuning; ++i) pad(input, spec, scratch.view);
  pad(input, spec, output);
}

// pad() streams only huge outputs.
void pad_streamed(const View& input, const Spec& spec, const View& output) {
  auto* const target = static_cast<std::byte*>(output.data);
  for (const BoxCopy& box : plan_copies(input.layout, spec, output.layout, Device::cpu)) {
    cpu::run_copy(
        cpu::Schedule(box.plan, cpu::current_isa(), cpu::Effort::many_runs),
        box.source_offset ? target + *box.source_offset : static_cast<std::byte*>(input.data),
        target + box.target_offset, cpu::Stores::streamed, num_threads());
  }
}

using Copy = OnEachSimd;

TEST_P(Copy, SmallArrays) { check_copies(6000, 0, 8 << 10, pad_normally); }

TEST_P(Copy, ReusedPlans) { check_copies(3000, 100, 40 << 10, pad_as_reused); }

TEST_P(Copy, ArraysThatThreadsShare) { check_copies(500, 64 << 10, 600 << 10, pad_normally); }

TEST_P(Copy, StreamedStores) { check_copies(600, 4 << 10, 400 << 10, pad_streamed); }

INSTANTIATE_TEST_SUITE_P(Simd, Copy, testing::ValuesIn(available_simd()));

}  // namespace
}  // namespace ndpad::test
