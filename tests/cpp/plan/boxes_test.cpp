// The boxes of random copies, run without a back end.
#include "plan/boxes.hpp"

#include "support/copy_cases.hpp"
#include "support/run_boxes.hpp"

namespace ndpad::test {
namespace {

TEST(Boxes, GiveThePadOnEitherDevice) {
  for (const Device device : {Device::cpu, Device::cuda}) {
    check_copies(2000, 0, 8 << 10, [&](const View& input, const Spec& spec, const View& output) {
      run_boxes(plan_copies(input.layout, spec, output.layout, device), input.layout.dtype,
                input.data, output.data);
    });
  }
}

}  // namespace
}  // namespace ndpad::test
