// The pieces of random stacks and concatenations, run without a back end.
#include "plan/pieces.hpp"

#include "support/batch_cases.hpp"
#include "support/run_boxes.hpp"

namespace ndpad::test {
namespace {

void write_each(const Pieces& pieces, const View& output) {
  for (std::size_t i = 0; i < pieces.list.size(); ++i) {
    run_boxes(pieces.plan(i, Device::cpu).copies, pieces.dtype, pieces.list[i].source,
              static_cast<std::byte*>(output.data) + pieces.target_offset(i));
  }
}

TEST(Pieces, GiveAStack) {
  check_stacks(400, 500, [](Views views, const Stacking& stacking, const View& output) {
    const Items items(views);
    const Spec borders = stacking_borders(stacking, items.rank());
    write_each(stacked_pieces(items, Slots(items, stacking), borders, output.layout), output);
  });
}

TEST(Pieces, GiveAConcatenation) {
  int in_pieces = 0;
  check_concatenations(400, 500,
                       [&](Views views, std::size_t axis, const Spec& spec, const View& output) {
                         const Items items(views);
                         if (!splits_into_pieces(concatenated_shape(items, axis), axis, spec)) {
                           return concatenate(views, axis, spec, output);
                         }
                         ++in_pieces;
                         write_each(concatenated_pieces(items, axis, spec, output.layout), output);
                       });
  EXPECT_GT(in_pieces, scaled(200));
}

TEST(Pieces, HaveAFrameWhoseElementIsTheUnpaddedChannels) {
  const std::array<float, 12> cells{};
  const Items items(std::array{view(cells.data(), {4, 3}), view(cells.data(), {2, 3})});
  const Stacking stacking{.value = 9};
  const Slots slots(items, stacking);
  const Frame frame(stacked_pieces(items, slots, stacking_borders(stacking, 2),
                                   Layout::contiguous(items.dtype(), slots.batch_shape())));
  EXPECT_EQ(frame.axes.size(), 1);
  EXPECT_EQ(frame.element_size, 12);
  EXPECT_TRUE(frame.fills == std::vector{Scalar(9.0F)});
}

}  // namespace
}  // namespace ndpad::test
