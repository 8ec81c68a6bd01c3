// Random stacks and concatenations in the copying modes, against the element-by-element reference.
#pragma once

#include <deque>

#include "rules/modes.hpp"
#include "support/copy_cases.hpp"

namespace ndpad::test {

using Views = std::span<const ConstView>;

class RandomItems {
 public:
  RandomItems(Random& random, std::int64_t fewest_axes, std::int64_t most_cells)
      : dtype{Kind::opaque, random.pick<std::int64_t>({1, 2, 3, 4, 4, 8, 16, 70})},
        count(random.between(1, random.pick<std::int64_t>({2, 5, 30}))),
        random_(random),
        are_dense_(random.one_in(2)) {
    std::int64_t room = most_cells / count / (dtype.size > 16 ? 8 : 1);
    for (std::int64_t rank = random.between(fewest_axes, 4); rank > 0; --rank) {
      const std::int64_t most = rank == 1 ? room : random.pick<std::int64_t>({1, 4, 20, 300});
      shape.push_back(random.between(1, std::max<std::int64_t>(std::min(most, room), 1)));
      room /= shape[shape.size() - 1];
    }
    if (random.one_in(2)) std::reverse(shape.begin(), shape.end());
  }

  void add(const Dims& own) {
    const bool dense = are_dense_ || random_.one_in(2);
    arrays.emplace_back(dense ? Layout::contiguous(dtype, own) : random_.layout(dtype, own, true),
                        random_);
    views.push_back(arrays.back().view);
  }

  DType dtype;
  std::int64_t count;
  Dims shape;  // The most that an item should have.
  std::deque<GuardedArray> arrays;
  std::vector<ConstView> views;

 private:
  Random& random_;
  bool are_dense_;
};

// Calls write(output). Compares all the memory around the output too, which must not change.
template <class Write, class Expected>
bool writes_as_expected(Random& random, DType dtype, const Dims& shape, Write write,
                        Expected element_at) {
  const GuardedArray output(random.layout(dtype, shape, false), random);
  std::vector<std::byte> expected(output.memory.begin(), output.memory.end());
  set_num_threads(random.between(1, 4));
  write(output.view);
  for_each_index(shape, [&](const Dims& index) {
    const std::byte* element = element_at(index);
    std::memcpy(&expected[output.at(index) - output.memory.data()],
                element == nullptr ? output.at(index) : element, dtype.size);
  });
  return std::memcmp(expected.data(), output.memory.data(), expected.size()) == 0;
}

// Sizes the items and the batch, and returns each item's spec.
inline std::vector<Spec> random_stack(Random& random, RandomItems& items, Stacking& stacking,
                                      Dims& slot) {
  const std::size_t rank = items.shape.size();
  stacking = {.crop = true, .axis = static_cast<std::size_t>(random.between(0, rank))};
  if (random.one_in(2)) stacking.axis = 0;
  stacking.borders = random_spec(random, items.shape, items.dtype);
  for (auto& [before, after] : stacking.borders->axes) {
    for (Side* side : {&before, &after}) side->value = side->value.to(items.dtype);
  }
  std::vector<Dims> shapes(items.count, items.shape);
  std::vector<Spec> specs(items.count, *stacking.borders);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const bool is_ragged = !random.one_in(3);
    const bool may_be_empty = !any_side(stacking.borders->axes[axis],
                                        [](const Side& side) { return is_index_map(side.mode); });
    std::int64_t size = 0;
    for (Dims& shape : shapes) {
      if (is_ragged) shape[axis] = random.between(may_be_empty ? 0 : 1, shape[axis]);
      size = std::max(size, shape[axis]);
    }
    const std::int64_t multiple = random.one_in(5) ? random.between(1, 4) : 1;
    const bool is_fixed = random.one_in(4);
    if (is_fixed) size = random.between(0, size + 3);
    size = (size + multiple - 1) / multiple * multiple;
    const std::int64_t halves_before = random.between(0, 2);
    stacking.shape.push_back(is_fixed ? size : -1);
    stacking.multiple.push_back(multiple);
    stacking.align.push_back(std::array{Align::start, Align::center, Align::end}[halves_before]);
    slot.push_back(size);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      auto& [before, after] = specs[i].axes[axis];
      before.width = (size - shapes[i][axis]) * halves_before / 2;
      after.width = size - shapes[i][axis] - before.width;
    }
  }
  for (const Dims& shape : shapes) items.add(shape);
  return specs;
}

template <class Stack>
void check_stacks(int count, std::int64_t most_cells, Stack stack) {
  for (int seed = 0; seed < scaled(count); ++seed) {
    Random random(seed);
    RandomItems items(random, 0, most_cells);
    Stacking stacking;
    Dims shape;
    const std::vector<Spec> specs = random_stack(random, items, stacking, shape);
    shape.push_back(items.count);
    std::rotate(shape.begin() + stacking.axis, shape.end() - 1, shape.end());
    ASSERT_EQ(stacked_shape(items.views, stacking), shape) << "seed " << seed;
    ASSERT_EQ(stacked_specs(items.views, stacking), specs) << "seed " << seed;
    ASSERT_TRUE(writes_as_expected(
        random, items.dtype, shape,
        [&](const View& output) { stack(items.views, stacking, output); },
        [&](const Dims& index) {
          Dims own;
          for (std::size_t axis = 0; axis < index.size(); ++axis) {
            if (axis != stacking.axis) own.push_back(index[axis]);
          }
          const std::int64_t item = index[stacking.axis];
          return expected_element(items.arrays[item], specs[item], own);
        }))
        << "seed " << seed;
  }
}

template <class Concatenate>
void check_concatenations(int count, std::int64_t most_cells, Concatenate concatenate) {
  for (int seed = 0; seed < scaled(count); ++seed) {
    Random random(seed);
    RandomItems items(random, 1, most_cells);
    const std::size_t axis = random.between(0, std::ssize(items.shape) - 1);
    Dims shape = items.shape;
    shape[axis] = 0;
    for (std::int64_t item = 0; item < items.count; ++item) {
      Dims own = items.shape;
      shape[axis] += own[axis] = random.between(0, own[axis]);
      items.add(own);
    }
    const GuardedArray joined(Layout::contiguous(items.dtype, shape), random);
    std::int64_t start = 0;
    for (const GuardedArray& item : items.arrays) {
      for_each_index(item.view.layout.shape, [&](const Dims& index) {
        std::memcpy(joined.at(index) + start * joined.view.layout.strides[axis], item.at(index),
                    items.dtype.size);
      });
      start += item.view.layout.shape[axis];
    }
    Spec spec;
    const auto fits = [&] {
      Dims padded = shape;
      for (std::size_t i = 0; i < shape.size(); ++i) {
        padded[i] += spec.axes[i].before.width + spec.axes[i].after.width;
        if (padded[i] < 0) return false;
      }
      return dense_bytes(padded, 1) <= 4 * most_cells;
    };
    do spec = random_spec(random, shape, items.dtype);
    while (!fits());
    ASSERT_TRUE(writes_as_expected(
        random, items.dtype, output_shape(shape, spec),
        [&](const View& output) { concatenate(items.views, axis, spec, output); },
        [&](const Dims& index) { return expected_element(joined, spec, index); }))
        << "seed " << seed << ", axis " << axis << ": "
        << describe(joined.view.layout, spec, joined.view.layout);
  }
}

}  // namespace ndpad::test
