// The goal of ndpad.stack, which gives each item its place in the batch.
#include "goals.hpp"
#include "items.hpp"

namespace ndpad::python {
namespace {

// Stacking.goal of ndpad/_joins/stacking.py, with a value for every axis of the items.
struct ParsedStacking {
  ParsedStacking(std::size_t rank, const nb::tuple& goal, nb::handle read_symbol)
      : axes{rank, read_channels(field(goal, 7), field(goal, 8), rank)},
        shape(read_sizes("shape", field(goal, 1), -1, read_symbol)),
        multiple(read_sizes("multiple", field(goal, 2), 1, read_symbol)),
        most(read_sizes("max_shape", field(goal, 5), -1, read_symbol)),
        aligns(read_aligns(read_names("align", field(goal, 3)))),
        crop(nb::bool_(field(goal, 4))) {
    const std::int64_t index = read_integer(field(goal, 0), "axis");
    const auto count = static_cast<std::int64_t>(rank) + 1;
    if (index < -count || index >= count) {
      fail(Fault::value, "got axis ", index, ", but there are ", count, " axes");
    }
    axis = static_cast<std::size_t>((index + count) % count);
    if (most.is_given.none() && field(goal, 6).is_none()) return;
    for (const nb::object& keep : read_names("keep", field(goal, 6))) {
      cuts.push_back({most.numbers[cuts.size()]});
      if (!is_missing(keep)) cuts.back().keep = read_align("keep", keep);
    }
  }

  [[nodiscard]] Sizes read_sizes(const char* name, nb::handle argument, std::int64_t usual,
                                 nb::handle read_symbol) const {
    if (argument.is_none()) return {axes.rank, usual};
    return {name, sizes_by_axis(name, argument, axes, usual, "give a dict by axis", read_symbol),
            usual, usual, read_symbol};
  }

  [[nodiscard]] Values read_names(const char* name, nb::handle argument) const {
    const bool is_one = argument.is_none() || PyUnicode_Check(argument.ptr());
    return is_one ? Values(axes.rank, nb::borrow(argument)) : by_axis(name, argument, axes);
  }

  GoalAxes axes;
  Sizes shape;
  Sizes multiple;
  Sizes most;
  std::vector<Align> aligns;
  bool crop;
  std::vector<AxisCut> cuts;
  std::size_t axis;
};

}  // namespace

nb::tuple read_stack_goal(std::size_t rank, const nb::tuple& goal, nb::handle read_symbol) {
  const ParsedStacking parsed(rank, goal, read_symbol);
  std::vector<Align> keeps = parsed.aligns;
  for (std::size_t i = 0; i < parsed.cuts.size(); ++i) keeps[i] = parsed.cuts[i].kept(keeps[i]);
  return nb::make_tuple(parsed.axis, parsed.shape.list(), parsed.multiple.list(),
                        align_names(parsed.aligns), parsed.crop, parsed.most.list(),
                        align_names(keeps));
}

Slots read_slots(const Items& items, const nb::tuple& goal) {
  ParsedStacking parsed(items.rank(), goal, nb::none());
  Slots slots(items,
              {parsed.shape.numbers, parsed.multiple.numbers, std::move(parsed.aligns), parsed.crop,
               parsed.axis},
              parsed.cuts);
  const std::optional<std::size_t> channels = parsed.axes.channels.axis;
  for (std::size_t item = 0; channels && item < items.count(); ++item) {
    const std::int64_t size = slots.size(item, *channels);
    const std::int64_t slot = slots.slot_shape()[*channels];
    if (size != slot) for_item(item, [&] { refuse_resized_channels(*channels, size, slot); });
  }
  return slots;
}

}  // namespace ndpad::python
