// The copy kernels. Each issues several loads before its first store, to keep the memory busy.
#pragma once

#include "cuda/kernels/copy_map.hpp"
#include "cuda/kernels/device.cuh"

namespace ndpad::cuda {

// Copies the units at those positions of the output that it has.
template <class T, class Index, std::size_t count>
NDPAD_DEVICE void copy_units(const CopyParameters<Index>& map, Pointers pointers,
                             const std::array<Index, count>& positions) {
  const auto places = locate_units<T>(map, map.rank, positions);
  std::array<T, count> values{};
  NDPAD_UNROLLED
  for (unsigned i = 0; i < count; ++i) {
    if (positions[i] >= map.units) continue;
    values[i] = places[i].fill == no_fill
                    ? read_input<T>(pointers.source + as_signed(places[i].source))
                    : map.template fill<T>(places[i].fill * map.fill_units.value +
                                           map.fill_units.remainder(positions[i]));
  }
  NDPAD_UNROLLED
  for (unsigned i = 0; i < count; ++i) {
    if (positions[i] < map.units) write(pointers.target + as_signed(places[i].target), values[i]);
  }
}

// For any copy, and fast on long rows. In most blocks a thread writes two aligned vectors, if they
// lie inside a straight. Other blocks write what is left, a unit at a time, so that no warp waits
// for one thread to map 16 lanes. The two kinds alternate, and so meet in the L2 cache.
template <class T, class Index>
struct CopyRows {
  using Parameters = CopyParameters<Index>;
  using Shared = NoShared;
  static constexpr unsigned lanes = vector_bytes / sizeof(T);

  // Small units are read as whole words, and shifted into place once all loads are under way.
  struct Window {
    Vector vector{};
    std::uint32_t next = 0;
    unsigned shift = 0;

    NDPAD_DEVICE Vector shifted() const {
      if constexpr (sizeof(T) >= 4) return vector;
      const auto& words = vector.words;
      return {{funnel(words[0], words[1], shift), funnel(words[1], words[2], shift),
               funnel(words[2], words[3], shift), funnel(words[3], next, shift)}};
    }
  };

  NDPAD_DEVICE static Window fetch(const Parameters& map, const std::byte* source,
                                   const Location<Index>& place, Index stride) {
    std::array<T, lanes> values;
    if (place.fill != no_fill) {
      NDPAD_UNROLLED
      for (unsigned i = 0; i < lanes; ++i) values[i] = map.template fill<T>(place.fill);
      return {pack(values)};
    }
    const std::byte* const first = source + as_signed(place.source);
    if constexpr (sizeof(T) < 4) {
      const unsigned skew = misalignment(first, 4);
      if (stride == sizeof(T) && place.source - skew - map.window_begin < map.window_count) {
        const auto word = [&](unsigned i) { return read_input<Unit<4>>(first - skew + 4 * i); };
        return {{{word(0), word(1), word(2), word(3)}}, word(4), 8 * skew};
      }
    }
    NDPAD_UNROLLED
    for (unsigned i = 0; i < lanes; ++i) {
      values[i] = read_input<T>(first + std::int64_t{as_signed(stride)} * i);
    }
    return {pack(values)};
  }

  // The first vector starts `skew` units before the output.
  NDPAD_DEVICE static void write_vectors(const Parameters& map, Pointers pointers, Index first,
                                         unsigned skew) {
    constexpr unsigned count = vectors_per_thread;
    const auto positions = sequence<count, Index>(first * lanes - skew, block_threads * lanes);
    auto rows = positions;
    std::array<Index, count> columns;
    NDPAD_UNROLLED
    for (unsigned i = 0; i < count; ++i) columns[i] = map.row.take(rows[i]);
    auto places = locate_rows(map, rows);

    std::array<bool, count> inside{};
    std::array<Index, count> strides{};
    NDPAD_ROLLED
    for (int next = 0; next < map.straight_count; ++next) {
      const Straight<Index>& straight = map.straights[next];
      NDPAD_UNROLLED
      for (unsigned i = 0; i < count; ++i) {
        if (columns[i] - straight.begin >= straight.starts || positions[i] >= map.units) continue;
        inside[i] = true;
        strides[i] = straight.stride;
        places[i].source += straight.offset + columns[i] * straight.stride;
        places[i].fill = greater(places[i].fill, straight.fill);
      }
    }
    std::array<Window, count> windows;
    NDPAD_UNROLLED
    for (unsigned i = 0; i < count; ++i) {
      if (inside[i]) windows[i] = fetch(map, pointers.source, places[i], strides[i]);
    }
    NDPAD_UNROLLED
    for (unsigned i = 0; i < count; ++i) {
      if (inside[i]) write(pointers.target + positions[i] * sizeof(T), windows[i].shifted());
    }
  }

  NDPAD_DEVICE static void write_seams(const Parameters& map, Pointers pointers, Index first,
                                       unsigned skew) {
    constexpr unsigned count = units_per_thread;
    auto positions = sequence<count, Index>(first, block_threads);
    if (lanes > 1 && map.straight_count > 0) {
      NDPAD_UNROLLED
      for (unsigned i = 0; i < count; ++i) {
        Index row = positions[i];
        const Index seam = map.seams.take(row);
        positions[i] = row < map.rows ? seam_position(map, row, seam, skew) : map.units;
      }
    }
    copy_units<T>(map, pointers, positions);
  }

  // Past the end if write_vectors() covers it after all.
  NDPAD_DEVICE static Index seam_position(const Parameters& map, Index row, Index column,
                                          unsigned skew) {
    const Index row_start = row * map.row.value;
    NDPAD_ROLLED
    for (int next = 0; next < map.straight_count; ++next) {
      const Straight<Index>& straight = map.straights[next];
      if (column >= straight.begin + lanes - 1) column += straight.starts - (lanes - 1);
      const Index vector_start = column - (row_start + column + skew) % lanes;
      if (vector_start - straight.begin < straight.starts) return map.units;
    }
    return row_start + column;
  }

  NDPAD_DEVICE static void run(const Block& block, const Parameters& map, Pointers pointers,
                               Shared& /*shared*/) {
    const unsigned skew = misalignment(pointers.target, vector_bytes) / sizeof(T);
    const Narrow index = block.index();
    const bool mixed = lanes > 1 && map.straight_count > 0;
    const Narrow seam_blocks = mixed ? high_product(index, map.seam_share) : index;
    block.finally([&](unsigned thread) {
      if (mixed && high_product(index + 1, map.seam_share) == seam_blocks) {
        const Index first = Index{index - seam_blocks} * (vectors_per_thread * block_threads);
        write_vectors(map, pointers, first + thread, skew);
      } else {
        const Index first = Index{seam_blocks} * (units_per_thread * block_threads);
        write_seams(map, pointers, first + thread, skew);
      }
    });
  }
};

// For short rows and wide borders, where few vectors are straight. A row here is a whole plane or
// more. A thread locates its lanes once, and then writes the same columns of several rows.
// The input has cells, the output is dense and aligned, a row is a vector or more, and a fill is
// one unit.
template <class T, class Index>
struct CopyRepeats {
  using Parameters = CopyParameters<Index>;
  using Shared = NoShared;
  static constexpr unsigned lanes = vector_bytes / sizeof(T);

  // Filled lanes read some cell too, which is cheaper than telling them apart, and are then masked.
  struct Pattern {
    std::array<Index, lanes> offsets;
    unsigned near_lanes;   // The others are in the next row.
    Vector near_copied{};  // All bits of the lanes that are not filled in every row.
    Vector far_copied{};
    Vector fills{};  // What a lane holds if it, or its row, is filled.

    NDPAD_DEVICE Pattern(const Parameters& map, Index column)
        : near_lanes(lesser<Index>(map.row.value - column, lanes)) {
      const auto places = locate_units<T>(map, map.split, sequence<lanes, Index>(column, 1));
      NDPAD_UNROLLED
      for (unsigned i = 0; i < lanes; ++i) {
        offsets[i] = places[i].source;
        const bool copied = places[i].fill == no_fill;
        put_lane(near_copied, i, static_cast<T>(copied && i < near_lanes ? -1 : 0));
        put_lane(far_copied, i, static_cast<T>(copied && i >= near_lanes ? -1 : 0));
        put_lane(fills, i, map.template fill<T>(greater(places[i].fill, greater(map.row_fill, 0))));
      }
    }

    NDPAD_DEVICE Vector masked(Vector vector, bool near_filled, bool far_filled) const {
      NDPAD_UNROLLED
      for (unsigned i = 0; i < 4; ++i) {
        const std::uint32_t mask =
            (near_filled ? 0 : near_copied.words[i]) | (far_filled ? 0 : far_copied.words[i]);
        vector.words[i] = (vector.words[i] & mask) | (fills.words[i] & ~mask);
      }
      return vector;
    }
  };

  NDPAD_DEVICE static void repeat(const Parameters& map, Pointers pointers, Index vector) {
    // Each lane takes a register until it is packed.
    constexpr unsigned count = lanes < 16 ? vectors_per_thread : 1;
    const Index end = lesser<Index>(map.units / lanes, vector + map.repeats * map.round.value);
    if (vector >= end) return;
    Index row = vector * lanes;
    const Pattern pattern(map, map.row.take(row));
    NDPAD_ROLLED
    for (; vector < end; vector += count * map.round.value, row += count * map.round_rows) {
      // A last vector is written twice. Given a branch, the compiler would delay the loads too.
      const Index further = vector + map.round.value < end ? 1 : 0;
      const Index step = further * map.round_rows;
      const auto near = locate_rows(map, sequence<count>(row, step));
      auto far = near;
      std::array<std::array<Index, lanes>, count> offsets;
      NDPAD_UNROLLED
      for (unsigned i = 0; i < count * lanes; ++i) {
        offsets[i / lanes][i % lanes] = near[i / lanes].source + pattern.offsets[i % lanes];
      }
      if (pattern.near_lanes < lanes) {
        far = locate_rows(map, sequence<count, Index>(row + 1, step));
        NDPAD_UNROLLED
        for (unsigned i = 0; i < count * lanes; ++i) {
          if (i % lanes < pattern.near_lanes) continue;
          offsets[i / lanes][i % lanes] += far[i / lanes].source - near[i / lanes].source;
        }
      }
      std::array<std::array<T, lanes>, count> values;
      NDPAD_UNROLLED
      for (unsigned i = 0; i < count * lanes; ++i) {
        values[i / lanes][i % lanes] =
            read_input<T>(pointers.source + as_signed(offsets[i / lanes][i % lanes]));
      }
      NDPAD_UNROLLED
      for (unsigned i = 0; i < count; ++i) {
        write(pointers.target + std::size_t{vector + i * further * map.round.value} * vector_bytes,
              pattern.masked(pack(values[i]), near[i].fill != no_fill, far[i].fill != no_fill));
      }
    }
  }

  NDPAD_DEVICE static void run(const Block& block, const Parameters& map, Pointers pointers,
                               Shared& /*shared*/) {
    block.finally([&](unsigned thread) {
      Index group = Index{block.index()} * block_threads + thread;
      const Index slot = map.round.take(group);
      repeat(map, pointers, group * map.repeats * map.round.value + slot);
      if (block.index() == 0 && thread < map.units % lanes) {
        copy_units<T, Index, 1>(map, pointers, {map.units - 1 - thread});
      }
    });
  }
};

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
      const Location<Index> place = shared.rows[row];
      const std::byte* const source = pointers.source + as_signed(place.source);
      NDPAD_ROLLED
      for (; first < columns; first += batch * step) {
        std::array<T, batch> values;
        NDPAD_UNROLLED
        for (unsigned i = 0; i < batch; ++i) {
          const Location<Index>& column = shared.columns[lesser(first + i * step, columns - 1)];
          const int fill = greater(place.fill, column.fill);
          values[i] = fill == no_fill ? read_input<T>(source + as_signed(column.source))
                                      : map.template fill<T>(fill);
        }
        NDPAD_UNROLLED
        for (unsigned i = 0; i < batch; ++i) {
          if (first + i * step < columns) shared.tile[row * pitch + first + i * step] = values[i];
        }
      }
    });
    block.finally([&](unsigned thread) {
      const unsigned step = map.tile_columns.quotient(block_threads);
      unsigned row = thread;
      const unsigned column = map.tile_columns.take(row);
      if (column >= columns || row >= step) return;
      std::byte* const target = pointers.target + as_signed(shared.columns[column].target);
      for (; row < rows; row += step) {
        write(target + as_signed(shared.rows[row].target), shared.tile[row * pitch + column]);
      }
    });
  }
};

}  // namespace ndpad::cuda
