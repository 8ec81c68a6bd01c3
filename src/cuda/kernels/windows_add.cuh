// Adds windows, as a gather: a thread owns one number of the array, and takes the windows in their
// order. First the block's threads test a window each, so that those far from it cost little.
#pragma once

#include "cuda/kernels/device.cuh"
#include "cuda/kernels/windows_map.hpp"

namespace ndpad::cuda {

// The places of a window that read one cell of an axis: one in the body, and in each border up to
// two series, a period apart.
template <class Index>
class Readers {
 public:
  NDPAD_DEVICE Readers(const WindowLevel<Index>& axis, Index first, Index cell)
      : axis_(axis), first_(first), cell_(cell) {}

  NDPAD_DEVICE Index count() const {
    Index total = 0;
    for_each_series([&](Index /*place*/, Index count, Index /*period*/) { total += count; });
    return total;
  }

  NDPAD_DEVICE Index place(Index number) const {
    Index found = 0;
    for_each_series([&](Index place, Index count, Index period) {
      if (number < count) found = place + number * period;
      number -= count;  // It wraps around, and so is never found again.
    });
    return found;
  }

 private:
  template <class Visitor>
  NDPAD_DEVICE void for_each_series(Visitor visit) const {
    const Index end = first_ + axis_.span;
    const Index own = axis_.origin + cell_;
    if (own >= first_ && own < end) visit(own, 1, 0);
    const Index array_end = axis_.origin + axis_.array_size;
    if (first_ >= axis_.origin && end <= array_end) return;
    NDPAD_ROLLED
    for (unsigned series = 0; series < 4; ++series) {
      const SideMap<Index>& side = axis_.sides[series / 2];
      const Index low = series < 2 ? first_ : greater(first_, array_end);
      const Index high = series < 2 ? lesser(end, axis_.origin) : end;
      const Index period = side.period.value;
      const Index forwards = cell_ - side.base;
      const Index phase = series % 2 == 0 ? forwards : side.mirror - forwards;
      if (side.fill != no_fill || forwards >= period || phase >= period ||
          (series % 2 != 0 && phase == forwards)) {
        continue;
      }
      const Index now = side.period.remainder(low + side.phase);
      const Index place = low + phase - now + (phase < now ? period : 0);
      if (place < high) visit(place, side.period.quotient(high - 1 - place) + 1, period);
    }
  }

  const WindowLevel<Index>& axis_;
  Index first_;
  Index cell_;
};

template <class Value, class Target, class Index>
struct AddWindows {
  using Parameters = WindowParameters<Index>;
  using Total = Sum<Target>;
  using Weight = std::conditional_t<Half<Target>, float, Target>;

  struct Shared {
    alignas(8) std::array<std::uint8_t, block_threads> is_near;
    std::array<Total, block_threads> sums;
    std::array<bool, block_threads> has_sum;
  };

  // Whether a window may reach any of the elements from `first` to `last`.
  NDPAD_DEVICE static bool is_near(const Parameters& map, Index window, Index first, Index last) {
    const FoundWindow<Index> found = map.find(window);
    NDPAD_ROLLED
    for (int level = 0; level < map.rank; ++level) {
      const WindowLevel<Index>& axis = map.levels[level];
      const Index low = axis.size.take(first);
      const Index high = axis.size.take(last);
      if (first != last || !axis.has_start || level == map.lon_level) continue;
      const Index begin = map.first_place(axis, found.starts);
      const Index end = begin + axis.span;
      if (begin <= axis.origin + high && end > axis.origin + low) continue;
      // A border reads no further from an end of the axis than it is wide.
      const Index array_end = axis.origin + axis.array_size;
      Index width = 0;
      if (begin < axis.origin && axis.sides[0].fill == no_fill) width = axis.origin - begin;
      if (end > array_end && axis.sides[1].fill == no_fill) width = greater(width, end - array_end);
      if (width == 0 || (low > width && high + width + 1 < axis.array_size)) return false;
    }
    return true;
  }

  // Calls add(term) on each value of the window that goes to this element. With `across`, only on
  // those that lie across the globe, and without it on the others.
  template <class Add>
  NDPAD_DEVICE static void gather(const Parameters& map, const std::byte* values,
                                  const FoundWindow<Index>& found, Index element, bool across,
                                  Add add) {
    // `choice` counts through every combination of a reader on each axis.
    NDPAD_ROLLED
    for (Index choice = 0, choices = 1; choice < choices; ++choice) {
      Index rest = choice;
      Index cells = element;
      Index value = found.window;
      Index weight = 0;
      bool is_cell = true;
      bool is_crossed = false;
      choices = 1;
      NDPAD_ROLLED
      for (int level = 0; level < map.rank; ++level) {
        const WindowLevel<Index>& axis = map.levels[level];
        Index index = axis.size.take(cells);
        if (across && level == map.lon_level) index = axis.turned(index);
        if (axis.has_start) {
          const Index first = map.first_place(axis, found.starts);
          const Readers<Index> readers(axis, first, index);
          const Index count = readers.count();
          if (count == 0) return;
          const Index place = readers.place(count == 1 ? 0 : rest % count);
          if (count > 1) rest /= count;
          choices *= count;
          if (map.lon_level >= 0 && place - axis.origin >= axis.array_size) {
            is_crossed |= axis.crosses(place);
          }
          index = place - first;
          is_cell &= axis.step.take(index) == 0;
        }
        value += index * axis.window_stride;
        weight += index * axis.weight_stride;
      }
      if (!is_cell || is_crossed != across) continue;
      const Total term = to_sum(read_number<Value>(values + as_signed(value)));
      add(map.weights == nullptr ? term
                                 : term * read_number<Weight>(map.weights + as_signed(weight)));
    }
  }

  NDPAD_DEVICE static void run(const Block& block, const Parameters& map, Pointers pointers,
                               Shared& shared) {
    Index item = block.index();
    const Index first = map.blocks_per_item.take(item) * block_threads;
    const Index last = lesser<Index>(first + block_threads, map.count) - 1;
    const Index first_window = item * map.windows_per_item;
    const auto target_of = [&](Index number) {
      Index offset = map.find(first_window).array + map.element.take(number) * sizeof(Target);
      NDPAD_ROLLED
      for (int level = 0; level < map.rank; ++level) {
        offset += map.levels[level].size.take(number) * map.levels[level].array_stride;
      }
      return pointers.target + as_signed(offset);
    };

    NDPAD_ROLLED
    for (Index done = 0; done < map.windows_per_item; done += block_threads) {
      block.each([&](unsigned thread) {
        if (done == 0) shared.has_sum[thread] = false;
        shared.is_near[thread] = done + thread < map.windows_per_item &&
                                 is_near(map, first_window + done + thread,
                                         map.element.quotient(first), map.element.quotient(last));
      });
      block.each([&](unsigned thread) {
        if (first + thread > last) return;
        Index element = first + thread;
        const std::byte* const values = pointers.source + map.element.take(element) * sizeof(Value);
        const auto add = [&](Total term) {
          if (!shared.has_sum[thread]) {
            shared.sums[thread] = to_sum(read_number<Target>(target_of(first + thread)));
            shared.has_sum[thread] = true;
          }
          shared.sums[thread] += term;
        };
        NDPAD_ROLLED
        for (unsigned at = 0; at < block_threads; ++at) {
          const auto* flags = reinterpret_cast<const std::byte*>(&shared.is_near[at]);
          if (at % 8 == 0 && read<std::uint64_t>(flags) == 0) at += 7;
          if (shared.is_near[at] == 0) continue;
          const FoundWindow<Index> found = map.find(first_window + done + at);
          NDPAD_ROLLED
          for (int across = 0; across <= (map.lon_level >= 0 ? 1 : 0); ++across) {
            gather(map, values, found, element, across != 0, add);
          }
        }
      });
    }
    block.finally([&](unsigned thread) {
      if (!shared.has_sum[thread]) return;
      write_number(target_of(first + thread), from_sum<Target>(shared.sums[thread]));
    });
  }
};

}  // namespace ndpad::cuda
