// Cuts windows. A thread writes 16 consecutive bytes, and reads its window's starts itself.
#pragma once

#include "cuda/kernels/device.cuh"
#include "cuda/kernels/windows_map.hpp"

namespace ndpad::cuda {

template <class T, class Index>
struct CutWindows {
  using Parameters = WindowParameters<Index>;
  using Shared = NoShared;
  static constexpr unsigned lanes = vector_bytes / sizeof(T);
  static constexpr Index unit_size = sizeof(T);

  struct Cell {
    Index index;
    int fill;
  };

  // What the levels but the fastest make of a row.
  struct Row {
    Index source;
    Index target;
    Index first_place;
    Index channel = 0;
    int fill = no_fill;
    bool is_crossed = false;
    Index across = 0;  // From `source` to the opposite longitude.
  };

  NDPAD_DEVICE static Cell cell_at(const WindowLevel<Index>& axis, Index place) {
    if (place - axis.origin < axis.array_size) return {place - axis.origin, no_fill};
    const SideMap<Index>& side = axis.sides[place >= axis.origin];
    return {side.cell(place), side.fill};
  }

  NDPAD_DEVICE static bool crosses(const Parameters& map, const WindowLevel<Index>& axis,
                                   Index place) {
    return map.lon_level >= 0 && place - axis.origin >= axis.array_size && axis.crosses(place);
  }

  NDPAD_DEVICE static Row locate(const Parameters& map, Index number) {
    Index rest = map.rows.take(number);
    const FoundWindow<Index> found = map.find(number);
    Row row{found.array, found.window, map.first_place(map.levels[0], found.starts)};
    NDPAD_ROLLED
    for (int level = 1; level < map.rank; ++level) {
      const WindowLevel<Index>& axis = map.levels[level];
      const Index index = axis.size.take(rest);
      const Index place = map.first_place(axis, found.starts) + index * axis.step.value;
      const Cell cell = cell_at(axis, place);
      row.source += cell.index * axis.array_stride;
      row.target += index * axis.window_stride;
      row.fill = greater(row.fill, cell.fill);
      if (axis.picks_fill) row.channel = index;
      if (map.lon_level < 0) continue;
      row.is_crossed |= crosses(map, axis, place);
      if (level == map.lon_level) {
        row.across = (axis.turned(cell.index) - cell.index) * axis.array_stride;
      }
    }
    return row;
  }

  NDPAD_DEVICE static T fill_at(const Parameters& map, int fill, Index channel, Index position) {
    const Index first = (fill * map.channels + channel) * map.fill_units.value;
    return read<T>(&map.fills[(first + map.fill_units.remainder(position)) * sizeof(T)]);
  }

  // Any unit of a row. `position` counts from the first window.
  NDPAD_DEVICE static void write_unit(const Parameters& map, Pointers pointers, const Row& row,
                                      Index column, Index position) {
    const WindowLevel<Index>& axis = map.levels[0];
    const Index within = map.element.take(column) * unit_size;
    const Index place = row.first_place + column * axis.step.value;
    const Cell cell = cell_at(axis, place);
    Index source = row.source + cell.index * axis.array_stride + within;
    if (row.is_crossed || crosses(map, axis, place)) {
      source += map.lon_level == 0 ? (axis.turned(cell.index) - cell.index) * axis.array_stride
                                   : row.across;
    }
    const int fill = greater(row.fill, cell.fill);
    write(pointers.target + as_signed<Index>(row.target + column * axis.window_stride + within),
          fill == no_fill ? read_input<T>(pointers.source + as_signed(source))
                          : fill_at(map, fill, axis.picks_fill ? column : row.channel, position));
  }

  // False unless the units from `column` on are one aligned vector, from the array's own columns.
  NDPAD_DEVICE static bool write_vector(const Parameters& map, Pointers pointers, const Row& row,
                                        Index column, Index position) {
    const WindowLevel<Index>& axis = map.levels[0];
    const Index element_bytes = map.element.value * unit_size;
    std::byte* const target = pointers.target + as_signed<Index>(row.target + column * unit_size);
    const Index first = row.first_place - axis.origin + map.element.quotient(column);
    const Index last = row.first_place - axis.origin + map.element.quotient(column + lanes - 1);
    if (axis.window_stride != element_bytes || axis.array_stride != element_bytes ||
        axis.step.value != 1 || first >= axis.array_size || last >= axis.array_size ||
        row.is_crossed || axis.picks_fill || misalignment(target, vector_bytes) != 0) {
      return false;
    }
    const Index offset = (row.first_place - axis.origin) * element_bytes + column * unit_size;
    const std::byte* const source = pointers.source + as_signed<Index>(row.source + offset);
    std::array<T, lanes> values;
    if (row.fill == no_fill) {
      NDPAD_UNROLLED
      for (unsigned i = 0; i < lanes; ++i) values[i] = read_input<T>(source + i * sizeof(T));
    } else {
      NDPAD_UNROLLED
      for (unsigned i = 0; i < lanes; ++i) {
        values[i] = fill_at(map, row.fill, row.channel, position + i);
      }
    }
    write(target, pack(values));
    return true;
  }

  NDPAD_DEVICE static void run(const Block& block, const Parameters& map, Pointers pointers,
                               Shared& /*shared*/) {
    block.finally([&](unsigned thread) {
      Index position = (Index{block.index()} * block_threads + thread) * lanes;
      const Index end = lesser<Index>(position + lanes, map.count);
      Index number = position;
      Index column = map.row.take(number);
      NDPAD_ROLLED
      for (; position < end; ++number, column = 0) {
        const Row row = locate(map, number);
        const Index last = lesser<Index>(column + (end - position), map.row.value);
        if (lanes > 1 && last - column == lanes &&
            write_vector(map, pointers, row, column, position)) {
          return;
        }
        NDPAD_ROLLED
        for (; column < last; ++column, ++position) {
          write_unit(map, pointers, row, column, position);
        }
      }
    });
  }
};

}  // namespace ndpad::cuda
