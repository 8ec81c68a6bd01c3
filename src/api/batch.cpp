#include "api/batch.hpp"

#include "cpu/aliases.hpp"
#include "cpu/memory.hpp"
#include "cpu/pieces.hpp"
#include "cuda/pieces.hpp"
#include "cuda/probe.hpp"
#include "ndpad/plan.hpp"
#include "plan/layout.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

using Views = std::span<const ConstView>;
using Where = std::optional<cuda::Stream>;

void run_pieces(const Pieces& pieces, void* output, Where stream) {
  auto* const target = static_cast<std::byte*>(output);
  stream ? cuda::run_pieces(pieces, target, *stream) : cpu::run_pieces(pieces, target);
}

// Calls use(join).
template <class Use>
auto with_stack(Views views, const Stacking& stacking, Use use) {
  return in_name_of("stack", [&] {
    const Items items(views);
    const Slots slots(items, stacking);
    return use(Join(items, slots, stacking_borders(stacking, items.rank())));
  });
}

template <class Use>
auto with_concatenation(Views views, std::size_t axis, const Spec& spec, Order order, Use use) {
  return in_name_of("concatenate", [&] {
    const Items items(views);
    return use(Join(items, axis, spec, order));
  });
}

struct Into {
  const View& output;
  Where stream;

  void operator()(const Join& join) const {
    join.check(output);
    if (!stream && cpu::hides_alias_check(output.layout)) join.check_aliases(output);
    join.run(output, stream);
  }
};

Array into_new(const Join& join) { return join.run_into_new(); }

}  // namespace

Join::Join(const Items& items, const Slots& slots, Spec borders)
    : items_(items),
      slots_(&slots),
      spec_(std::move(borders)),
      layout_(Layout::contiguous(items.dtype(), slots.batch_shape())) {
  for (std::size_t item = 0; item < items.count(); ++item) {
    slots.set_widths(item, spec_);
    for_item(item, [&] { output_shape(Dims(items.shape(item)), spec_); });
  }
  for (std::size_t axis = 0; axis < items.rank(); ++axis) {
    spec_.axes[axis].before.width = slots.widest(axis).before;
    spec_.axes[axis].after.width = slots.widest(axis).after;
  }
  check_dtype(items.dtype(), spec_);
  is_one_pass_ = maps_each_axis(spec_);
}

Join::Join(const Items& items, std::size_t axis, Spec spec, Order order)
    : items_(items), axis_(axis), spec_(std::move(spec)) {
  const Dims joined = concatenated_shape(items, axis);
  layout_ =
      result_layout(items.layout(largest_item(items, axis)), output_shape(joined, spec_), order);
  check_dtype(items.dtype(), spec_);
  is_one_pass_ = splits_into_pieces(joined, axis, spec_);
}

void Join::check(const View& output) const {
  check_output(output.layout, layout_.dtype, layout_.shape);
  for (std::size_t item = 0; item < items_.count(); ++item) {
    for_item(item, [&] {
      check_memory(items_.data(item), items_.layout(item), output.data, output.layout);
    });
  }
}

void Join::check_aliases(const View& output) const {
  cpu::Aliases aliases(output.data, output.layout);
  for (std::size_t item = 0; item < items_.count(); ++item) {
    for_item(item, [&] { aliases.check(items_.data(item), items_.layout(item)); });
  }
}

void Join::run(const View& output, Where stream) const {
  // A build without CUDA refuses further on, as it does for a Plan.
  if (stream && cuda::built()) {
    cuda::check_usable(slots_ != nullptr ? "stack" : "concatenate", stream->device);
  }
  if (slots_ != nullptr) {
    run_pieces(stacked_pieces(items_, *slots_, spec_, output.layout), output.data, stream);
  } else if (is_one_pass_) {
    run_pieces(concatenated_pieces(items_, axis_, spec_, output.layout), output.data, stream);
  } else {
    join_then_pad(output, stream);
  }
}

Array Join::run_into_new() const {
  Array result(layout_);
  check(result.view());
  run(result.view());
  return result;
}

void Join::join_then_pad(const View& output, Where stream) const {
  const Layout joined = result_layout(layout_, concatenated_shape(items_, axis_), Order::keep);
  const Plan plan(joined, spec_, output.layout, stream ? Device::cuda : Device::cpu);
  const Spec plain(std::vector<Widths>(items_.rank()), Mode::empty);
  const Pieces pieces = concatenated_pieces(items_, axis_, plain, joined);
  const auto through = [&](void* memory) {
    run_pieces(pieces, memory, stream);
    plan.run({memory, output.data}, stream.value_or(cuda::Stream{}));
  };
  if (stream) return cuda::with_scratch(pieces.bytes, *stream, through);
  through(cpu::buffer_if_needed(pieces.bytes, "the arrays before their padding").get());
}

Dims stacked_shape(Views items, const Stacking& stacking) {
  return with_stack(items, stacking, [](const Join& join) { return join.layout().shape; });
}

std::vector<Spec> stacked_specs(Views items, const Stacking& stacking) {
  return in_name_of("stack", [&] {
    const Slots slots(Items(items), stacking);
    std::vector specs(items.size(), stacking_borders(stacking, slots.slot_shape().size()));
    for (std::size_t item = 0; item < specs.size(); ++item) slots.set_widths(item, specs[item]);
    return specs;
  });
}

Array stack(Views items, const Stacking& stacking) { return with_stack(items, stacking, into_new); }

void stack(Views items, const Stacking& stacking, const View& output) {
  with_stack(items, stacking, Into{output, {}});
}

void cuda::stack(Views items, const Stacking& stacking, const View& output, Stream stream) {
  with_stack(items, stacking, Into{output, stream});
}

Dims concatenated_shape(Views items, std::size_t axis) {
  return in_name_of("concatenate", [&] { return concatenated_shape(Items(items), axis); });
}

Array concatenate(Views items, std::size_t axis, const Spec& spec, Order order) {
  return with_concatenation(items, axis, spec, order, into_new);
}

void concatenate(Views items, std::size_t axis, const Spec& spec, const View& output) {
  with_concatenation(items, axis, spec, Order::keep, Into{output, {}});
}

void cuda::concatenate(Views items, std::size_t axis, const Spec& spec, const View& output,
                       Stream stream) {
  with_concatenation(items, axis, spec, Order::keep, Into{output, stream});
}

}  // namespace ndpad
