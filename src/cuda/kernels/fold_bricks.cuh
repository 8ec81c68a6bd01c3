// A Fold in shared memory. One thread sums each cell, in an order that only the plan decides.
#pragma once

#include <bit>

#include "cuda/kernels/device.cuh"
#include "cuda/kernels/fold_map.hpp"
#include "cuda/kernels/numbers.hpp"

namespace ndpad::cuda {

// For small planes and volumes, where every warp of FoldRows would meet a border. A block loads
// whole bricks into shared memory, folds their borders inwards one axis at a time, and writes the
// bodies. The arrays are aligned, and on the brick's axes the first term is the whole body.
template <class T, class Index>
struct FoldBricks {
  using Parameters = FoldParameters<Index>;
  using Total = Sum<T>;
  static constexpr unsigned capacity = brick_capacity(sizeof(T));
  static constexpr unsigned lanes = vector_bytes / sizeof(T);
  static constexpr unsigned batch = 4;

  struct Shared {
    // From a brick's place in `cells` to its first source. Most have no other.
    std::array<Index, block_threads> offsets;
    std::array<bool, block_threads> is_copy;
    std::array<Total, capacity + capacity / 32> cells;

    // Skewed, so that strides of a power of two fall in different banks.
    NDPAD_DEVICE Total& operator[](unsigned cell) { return cells[cell + cell / 32]; }
  };

  NDPAD_DEVICE static void load_vectors(const std::byte* source, unsigned vectors, unsigned first,
                                        Shared& shared) {
    NDPAD_ROLLED
    for (; first < vectors; first += batch * block_threads) {
      std::array<Vector, batch> loaded{};
      NDPAD_UNROLLED
      for (unsigned i = 0; i < batch; ++i) {
        const unsigned vector = first + i * block_threads;
        if (vector < vectors) loaded[i] = read_input<Vector>(source + vector * vector_bytes);
      }
      NDPAD_UNROLLED
      for (unsigned i = 0; i < batch; ++i) {
        const unsigned vector = first + i * block_threads;
        if (vector >= vectors) continue;
        Total* const cells = &shared[vector * lanes];
        NDPAD_UNROLLED
        for (unsigned lane = 0; lane < lanes; ++lane) {
          cells[lane] = to_sum(std::bit_cast<T>(get_lane<Unit<sizeof(T)>>(loaded[i], lane)));
        }
      }
    }
  }

  // Also stores past `cells`. Given a condition, the compiler would wait for each load in turn.
  NDPAD_DEVICE static void load_cells(const Parameters& map, const std::byte* source,
                                      unsigned cells, unsigned first, Shared& shared) {
    constexpr unsigned count = 10;
    static_assert(capacity % (count * block_threads) == 0);
    NDPAD_ROLLED
    for (; first < cells; first += count * block_threads) {
      std::array<Unit<sizeof(T)>, count> loaded;
      NDPAD_UNROLLED
      for (unsigned i = 0; i < count; ++i) {
        const unsigned cell = lesser(first + i * block_threads, cells - 1);
        const Index offset = shared.offsets[map.brick.quotient(cell)] + cell * Index{sizeof(T)};
        loaded[i] = read_input<Unit<sizeof(T)>>(source + as_signed(offset));
      }
      Total* const target = &shared[first];
      NDPAD_UNROLLED
      for (unsigned i = 0; i < count; ++i) {
        target[i * (block_threads + block_threads / 32)] = to_sum(std::bit_cast<T>(loaded[i]));
      }
    }
  }

  // Replaces the bricks that lie at a border of a slower axis. A team takes one at a time.
  NDPAD_DEVICE static void sum_bricks(const Parameters& map, const std::byte* source,
                                      Index first_brick, unsigned bricks, unsigned thread,
                                      Shared& shared) {
    const unsigned team = 1U << map.team_bits;
    NDPAD_ROLLED
    for (unsigned brick = thread >> map.team_bits; brick < bricks;
         brick += block_threads >> map.team_bits) {
      if (shared.is_copy[brick]) continue;
      const unsigned begin = brick * map.brick.value;
      const unsigned first = thread & (team - 1);
      NDPAD_ROLLED
      for (unsigned cell = first; cell < map.brick.value; cell += team) shared[begin + cell] = 0;
      for_each_source_row<Total>(map, first_brick + brick, [&](Index offset, Total weight) {
        for (unsigned cell = first; cell < map.brick.value; cell += team) {
          shared[begin + cell] +=
              weight * read_summand<T>(source + as_signed(offset) + cell * sizeof(T));
        }
      });
    }
  }

  // A thread finds a cell's sources once, and adds them in several blocks. The borders of axes
  // that are done come along, which is simpler than skipping them.
  NDPAD_DEVICE static void fold_axis(const Parameters& map, const BrickAxis& along, unsigned cells,
                                     unsigned thread, Shared& shared) {
    const FoldWalk<Index>& axis = map.axes[along.level];
    const unsigned stride = along.stride.value;
    const unsigned tasks = along.blocks_at_once * along.rim.value * stride;
    const unsigned step = along.blocks_at_once * along.source_block;
    NDPAD_ROLLED
    for (unsigned task = thread; task < tasks; task += block_threads) {
      unsigned outer = task;
      const unsigned inner = along.stride.take(outer);
      Index index = along.rim.take(outer);
      if (index >= axis.core_begin) index += axis.core_count;
      const unsigned line = outer * along.source_block + inner;
      const unsigned first = line + (index + axis.core_shift) * stride;
      NDPAD_ROLLED
      for (int next = axis.first_term + 1; next < axis.end_term; ++next) {
        const TermWalk<Index>& term = map.terms[next];
        if (!term.covers(index)) continue;
        NDPAD_ROLLED
        for (unsigned repeat = 0; repeat < term.repeats; ++repeat) {
          const unsigned distance = line + term.cell(index, repeat) * stride - first;
          NDPAD_ROLLED
          for (unsigned cell = first; cell < cells; cell += step) {
            shared[cell] += shared[cell + distance];
          }
        }
      }
    }
  }

  // Goes on from `first` while `count` of the thread's cells are left, and says where it stopped.
  template <unsigned count>
  NDPAD_DEVICE static unsigned store(const Parameters& map, std::byte* target, unsigned cells,
                                     unsigned first, Shared& shared) {
    NDPAD_ROLLED
    for (; first + (count - 1) * block_threads < cells; first += count * block_threads) {
      auto sources = sequence<count>(map.body_offset + first, block_threads);
      NDPAD_UNROLLED
      for (int next = 0; next < static_cast<int>(Fold::most_folded_axes); ++next) {
        if (next == map.brick_rank) break;
        const BrickAxis& along = map.brick_axes[next];
        NDPAD_UNROLLED
        for (unsigned i = 0; i < count; ++i) {
          sources[i] += along.target_block.quotient(first + i * block_threads) * along.gap;
        }
      }
      std::byte* const address = target + first * sizeof(T);
      NDPAD_UNROLLED
      for (unsigned i = 0; i < count; ++i) {
        write(address + i * block_threads * sizeof(T), from_sum<T>(shared[sources[i]]));
      }
    }
    return first;
  }

  NDPAD_DEVICE static void run(const Block& block, const Parameters& map, Pointers pointers,
                               Shared& shared) {
    const Index first_brick = Index{block.index()} * map.bricks_per_block;
    const unsigned bricks = lesser<Index>(map.rows - first_brick, map.bricks_per_block);
    const unsigned cells = bricks * map.brick.value;
    const std::byte* const tile =
        pointers.source + std::size_t{first_brick} * map.brick.value * sizeof(T);
    if (map.bricks_adjoin && cells % lanes == 0 && misalignment(tile, vector_bytes) == 0) {
      block.each([&](unsigned thread) { load_vectors(tile, cells / lanes, thread, shared); });
    } else {
      block.each([&](unsigned thread) {
        if (thread >= bricks) return;
        const auto found = find_source_row<Total>(map, first_brick + thread, 0);
        shared.offsets[thread] = found.offset - thread * map.brick.value * Index{sizeof(T)};
        shared.is_copy[thread] = found.choices == 1 && found.weight == 1;
      });
      block.each([&](unsigned thread) { load_cells(map, pointers.source, cells, thread, shared); });
      block.each([&](unsigned thread) {
        sum_bricks(map, pointers.source, first_brick, bricks, thread, shared);
      });
    }
    NDPAD_ROLLED
    for (int next = 0; next < map.brick_rank; ++next) {
      block.each(
          [&](unsigned thread) { fold_axis(map, map.brick_axes[next], cells, thread, shared); });
    }
    block.finally([&](unsigned thread) {
      std::byte* const target =
          pointers.target + std::size_t{first_brick} * map.row.value * sizeof(T);
      const unsigned results = bricks * map.row.value;
      store<1>(map, target, results, store<batch>(map, target, results, thread, shared), shared);
    });
  }
};

}  // namespace ndpad::cuda
