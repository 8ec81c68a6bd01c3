// The copy kernel that transposes.
#pragma once

#include "cuda/kernels/copy_map.hpp"
#include "cuda/kernels/device.cuh"

namespace ndpad::cuda {

// For a change of memory order. Successive rows are neighbours in the input, so a tile is read
// down its columns into shared memory, and written along its rows. Fills must be one unit.
template <class T, class Index>
struct CopyTiles {
  using Parameters = CopyParameters<Index>;
  static constexpr unsigned batch = sizeof(T) <= 4 ? 8 : 4;  // Loads under way in a thread.
  static constexpr unsigned bank = sizeof(T) < 4 ? 4 / sizeof(T) : 1;  // Its units.

  struct Shared {
    std::array<Location<Index>, block_threads> rows;
    std::array<Location<Index>, block_threads> columns;
    std::array<T, tile_bytes / sizeof(T) + 2 * bank * block_threads> tile;
  };

  NDPAD_DEVICE static void run(const Block& block, const Parameters& map, Pointers pointers,
                               Shared& shared) {
    Index down = block.index();
    const Index first_column = map.tiles_across.take(down) * map.tile_columns.value;
    const Index first_row = down * map.tile_rows.value;
    const unsigned rows = lesser<Index>(map.rows - first_row, map.tile_rows.value);
    const unsigned columns = lesser<Index>(map.row.value - first_column, map.tile_columns.value);
    // An odd number of banks, so that the cells of a column are in different ones.
    const unsigned pitch = ((columns + bank - 1) / bank | 1) * bank;

    block.each([&](unsigned thread) {
      if (thread < rows) {
        shared.rows[thread] = locate_rows<Index, 1>(map, {first_row + thread})[0];
      }
      if (thread < columns) {
        shared.columns[thread] =
            locate_units<T, Index, 1>(map, map.split, {first_column + thread})[0];
      }
    });
    block.each([&](unsigned thread) {
      const unsigned step = map.tile_rows.quotient(block_threads);
      unsigned first = thread;
      const unsigned row = map.tile_rows.take(first);
      if (row >= rows || first >= step) return;
      const std::byte* const source = pointers.source + as_signed(shared.rows[row].source);
      // Without conditions: filled cells read some cell too, and past the end one is read again.
      NDPAD_ROLLED
      for (; first < columns; first += batch * step) {
        auto taken = sequence<batch>(first, step);
        std::array<T, batch> values;
        NDPAD_UNROLLED
        for (unsigned i = 0; i < batch; ++i) {
          if (taken[i] >= columns) taken[i] = first;
          values[i] = read_input<T>(source + as_signed(shared.columns[taken[i]].source));
        }
        NDPAD_UNROLLED
        for (unsigned i = 0; i < batch; ++i) shared.tile[row * pitch + taken[i]] = values[i];
      }
    });
    block.finally([&](unsigned thread) {
      const unsigned step = map.tile_columns.quotient(block_threads);
      unsigned row = thread;
      const unsigned column = map.tile_columns.take(row);
      if (column >= columns || row >= step) return;
      const Location<Index> place = shared.columns[column];
      std::byte* const target = pointers.target + as_signed(place.target);
      for (; row < rows; row += step) {
        T value = shared.tile[row * pitch + column];
        const int fill = greater(place.fill, shared.rows[row].fill);
        if (fill != no_fill) value = map.template fill<T>(fill);
        write(target + as_signed(shared.rows[row].target), value);
      }
    });
  }
};

}  // namespace ndpad::cuda
