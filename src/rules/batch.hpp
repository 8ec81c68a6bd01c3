// What joining arrays means: the shapes of the results, and the widths of each item.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ndpad/batch.hpp"
#include "rules/fail.hpp"

namespace ndpad {

// Arrays of one type and rank. A ConstView takes a kilobyte, which is more than most items do.
class Items {
 public:
  Items() = default;
  explicit Items(std::span<const ConstView> views);

  void add(const void* data, const Layout& layout);

  [[nodiscard]] std::size_t count() const { return data_.size(); }
  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const std::byte* data(std::size_t item) const { return data_[item]; }
  [[nodiscard]] std::span<const std::int64_t> shape(std::size_t item) const {
    return {numbers_.data() + 2 * item * rank_, rank_};
  }
  [[nodiscard]] std::span<const std::int64_t> strides(std::size_t item) const {
    return {numbers_.data() + (2 * item + 1) * rank_, rank_};
  }
  [[nodiscard]] Layout layout(std::size_t item) const {
    return {dtype_, Dims(shape(item)), Dims(strides(item))};
  }

 private:
  DType dtype_;
  std::size_t rank_ = 0;
  std::vector<const std::byte*> data_;
  std::vector<std::int64_t> numbers_;
};

// Calls `function`, and names the item in the errors that it raises.
template <class Function>
decltype(auto) for_item(std::size_t item, Function function) {
  try {
    return function();
  } catch (const Error& error) {
    fail(error.fault(), "item ", item, ": ", error.problem());
  }
}

// How the items that are too long on one axis are cut.
struct AxisCut {
  std::int64_t most = -1;  // The size to cut them to, if any. Shorter ones are not padded to it.
  // The part that is kept. The default is the start with `most`, and otherwise follows the align.
  std::optional<Align> keep{};

  [[nodiscard]] Align kept(Align align) const {
    return keep.value_or(most == -1 ? align : Align::start);
  }
};

// A Stacking's lists for one axis of the items.
struct AxisTarget {
  std::int64_t size = -1;
  std::int64_t multiple = 1;
  Align align = Align::start;
  Align keep = Align::start;
};

// The places of the items in a batch.
class Slots {
 public:
  // `cuts` is empty, or has one for each axis.
  Slots(const Items& items, const Stacking& stacking, std::span<const AxisCut> cuts = {});

  [[nodiscard]] const Dims& slot_shape() const { return slot_; }
  [[nodiscard]] Dims batch_shape() const;
  [[nodiscard]] std::size_t batch_axis() const { return axis_; }
  [[nodiscard]] Align align(std::size_t axis) const { return targets_[axis].align; }
  [[nodiscard]] Align keep(std::size_t axis) const { return targets_[axis].keep; }

  [[nodiscard]] std::int64_t size(std::size_t item, std::size_t axis) const {
    return sizes_[item * slot_.size() + axis];
  }
  [[nodiscard]] Widths widths(std::size_t item, std::size_t axis) const {
    return widths_from(size(item, axis), axis);
  }
  // The largest widths that any item has.
  [[nodiscard]] Widths widest(std::size_t axis) const { return widths_from(shortest_[axis], axis); }
  void set_widths(std::size_t item, Spec& spec) const;

 private:
  [[nodiscard]] Widths widths_from(std::int64_t size, std::size_t axis) const {
    return aligned(slot_[axis] - size, size > slot_[axis] ? keep(axis) : align(axis));
  }

  std::vector<AxisTarget> targets_;
  std::size_t axis_;
  std::int64_t count_;
  Dims slot_;
  Dims shortest_;
  std::vector<std::int64_t> sizes_;  // Each item's shape, counting any interior cells.
};

// The stacking's modes and values, as a spec without widths for items of this rank.
Spec stacking_borders(const Stacking& stacking, std::size_t rank);

// The item that is longest along `axis`. A concatenation keeps its memory order.
std::size_t largest_item(const Items& items, std::size_t axis);

Dims concatenated_shape(const Items& items, std::size_t axis);

}  // namespace ndpad
