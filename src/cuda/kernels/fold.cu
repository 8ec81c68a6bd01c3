// Runs a Fold. One thread sums each cell, in an order that only the plan decides.
#include <bit>

#include "cuda/kernels/device.cuh"
#include "cuda/kernels/fold_map.hpp"
#include "cuda/kernels/numbers.hpp"

namespace ndpad::cuda {
namespace {

template <class T>
NDPAD_DEVICE Sum<T> read_aligned(const std::byte* address) {
  return to_sum(std::bit_cast<T>(read_input<Unit<sizeof(T)>>(address)));
}

// For any Fold, and fast on long rows. A team of up to a warp sums a chunk of one row, so its
// threads agree on the source rows, and mostly on the terms.
template <class Source, class Target, class Index>
struct FoldRows {
  using Parameters = FoldParameters<Index>;
  using Shared = NoShared;
  using Total = Sum<Source>;
  static constexpr unsigned count = cells_per_thread(sizeof(Source));

  // A thread's columns are `first`, and others `step` apart.
  struct Cells {
    Index first;
    Index step;
    std::array<Total, count> sums{};

    NDPAD_DEVICE Index column(unsigned i) const { return first + i * step; }
  };

  // `from` is the term's source of column `begin`.
  NDPAD_DEVICE static void add_straight(Cells& cells, const std::byte* from, Index stride,
                                        Index begin, Index length) {
    const std::int64_t jump = std::int64_t{as_signed(stride)} * cells.step;
    from += std::int64_t{as_signed(cells.first - begin)} * as_signed(stride);
    std::array<Unit<sizeof(Source)>, count> values{};
    NDPAD_UNROLLED
    for (unsigned i = 0; i < count; ++i) {
      if (cells.column(i) - begin >= length) continue;
      values[i] = read_input<Unit<sizeof(Source)>>(from + i * jump);
    }
    NDPAD_UNROLLED
    for (unsigned i = 0; i < count; ++i) cells.sums[i] += to_sum(std::bit_cast<Source>(values[i]));
  }

  NDPAD_DEVICE static void add_any(Cells& cells, const Parameters& map, const TermWalk<Index>& term,
                                   const std::byte* row, Total weight) {
    const Index stride = map.axes[map.split - 1].stride;
    NDPAD_ROLLED
    for (unsigned i = 0; i < count; ++i) {
      Index index = cells.column(i);
      const std::byte* const from = row + map.element.take(index) * sizeof(Source);
      if (!term.covers(index)) continue;
      const auto source = [&](unsigned repeat) {
        return from + as_signed(term.cell(index, repeat) * stride);
      };
      Total sum = 0;
      if (map.aligned && !term.weighted) {
        for (unsigned repeat = 0; repeat < term.repeats; ++repeat) {
          sum += read_aligned<Source>(source(repeat));
        }
      } else {
        NDPAD_ROLLED
        for (unsigned repeat = 0; repeat < term.repeats; ++repeat) {
          sum += term.weight.template at<Total>(term.cell(index, repeat)) *
                 to_sum(read_number<Source>(source(repeat)));
        }
      }
      // Registers cannot be indexed by `i`.
      NDPAD_UNROLLED
      for (unsigned j = 0; j < count; ++j) cells.sums[j] += j == i ? weight * sum : 0;
    }
  }

  NDPAD_DEVICE static void add_row(Cells& cells, const Parameters& map, const std::byte* row,
                                   Total weight) {
    const FoldWalk<Index>& axis = map.axes[map.split - 1];
    const Index element = map.element.value;
    NDPAD_ROLLED
    for (int next = axis.first_term; next < axis.end_term; ++next) {
      const TermWalk<Index>& term = map.terms[next];
      const Index begin = term.target * element;
      const Index length = term.count * element;
      if (cells.column(count - 1) < begin || cells.first >= begin + length) continue;
      if (term.straight && weight == 1) {
        add_straight(cells, row + as_signed(term.source * axis.stride),
                     term.step * Index{sizeof(Source)}, begin, length);
      } else {
        add_any(cells, map, term, row, weight);
      }
    }
  }

  NDPAD_DEVICE static void run(const Block& block, const Parameters& map, Pointers pointers,
                               Shared& /*shared*/) {
    block.finally([&](unsigned thread) {
      const Index team = Index{1} << map.team_bits;
      Index row =
          Index{block.index()} * (block_threads >> map.team_bits) + (thread >> map.team_bits);
      Cells cells{map.chunks.take(row) * team * count + (thread & (team - 1)), team};
      if (row >= map.rows) return;
      for_each_source_row<Total>(map, row, [&](Index offset, Total weight) {
        add_row(cells, map, pointers.source + as_signed(offset), weight);
      });
      std::byte* const target =
          pointers.target + std::size_t{row * map.row.value + cells.first} * sizeof(Target);
      const auto store = [&](auto write_one) {
        NDPAD_UNROLLED
        for (unsigned i = 0; i < count; ++i) {
          if (cells.column(i) >= map.row.value) continue;
          write_one(target + std::size_t{team} * (i * sizeof(Target)),
                    from_sum<Target>(cells.sums[i]));
        }
      };
      if (map.aligned) {
        store([](std::byte* address, Target value) { write(address, value); });
      } else {
        store([](std::byte* address, Target value) { write_number(address, value); });
      }
    });
  }
};

// For small planes and volumes, where every warp of FoldRows would meet a border. A block loads
// whole slabs into shared memory, folds their borders inwards one axis at a time, and writes the
// bodies. The arrays are aligned, and on the slab's axes the first term is the whole body.
template <class T, class Index>
struct FoldSlabs {
  using Parameters = FoldParameters<Index>;
  using Total = Sum<T>;
  static constexpr unsigned capacity = slab_capacity(sizeof(T));
  static constexpr unsigned lanes = vector_bytes / sizeof(T);
  static constexpr unsigned batch = 4;
  static constexpr Index several = Index{1} << (8 * sizeof(Index) - 1);

  struct Shared {
    std::array<Index, block_threads> offsets;  // Of each slab's source, unless it has `several`.
    std::array<Total, capacity + capacity / 32> cells;

    // Skewed, so that strides of a power of two spread over the banks.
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

  NDPAD_DEVICE static void load_cells(const Parameters& map, const std::byte* source,
                                      Index first_slab, unsigned cells, unsigned first,
                                      Shared& shared) {
    bool has_several = false;
    NDPAD_ROLLED
    for (unsigned next = first; next < cells; next += 2 * batch * block_threads) {
      std::array<Unit<sizeof(T)>, 2 * batch> loaded{};
      NDPAD_UNROLLED
      for (unsigned i = 0; i < 2 * batch; ++i) {
        unsigned slab = lesser(next + i * block_threads, cells - 1);
        const unsigned within = map.slab.take(slab) * sizeof(T);
        const Index offset = shared.offsets[slab];
        has_several |= offset == several;
        if (offset == several) continue;
        loaded[i] = read_input<Unit<sizeof(T)>>(source + as_signed(offset + within));
      }
      NDPAD_UNROLLED
      for (unsigned i = 0; i < 2 * batch; ++i) {
        const unsigned cell = next + i * block_threads;
        if (cell < cells) shared[cell] = to_sum(std::bit_cast<T>(loaded[i]));
      }
    }
    if (!has_several) return;
    // A slab at a time, so that its sources are found once for all of the thread's cells in it.
    NDPAD_ROLLED
    while (first < cells) {
      const unsigned slab = map.slab.quotient(first);
      const unsigned begin = slab * map.slab.value;
      const unsigned end = begin + map.slab.value;
      if (shared.offsets[slab] == several) {
        for_each_source_row<Total>(map, first_slab + slab, [&](Index offset, Total weight) {
          for (unsigned cell = first; cell < end; cell += block_threads) {
            shared[cell] +=
                weight * read_aligned<T>(source + as_signed(offset) + (cell - begin) * sizeof(T));
          }
        });
      }
      first += (end - first + block_threads - 1) / block_threads * block_threads;
    }
  }

  // The borders of axes that are done come along, which is simpler than skipping them.
  NDPAD_DEVICE static void fold_axis(const Parameters& map, const SlabAxis& along, unsigned cells,
                                     unsigned thread, Shared& shared) {
    const FoldWalk<Index>& axis = map.axes[along.level];
    const unsigned stride = along.stride.value;
    const unsigned tasks = along.source_block.quotient(cells) * along.rim.value * stride;
    NDPAD_ROLLED
    for (unsigned task = thread; task < tasks; task += block_threads) {
      unsigned outer = task;
      const unsigned inner = along.stride.take(outer);
      Index index = along.rim.take(outer);
      if (index >= axis.core_begin) index += axis.core_count;
      const unsigned line = outer * along.source_block.value + inner;
      Total& target = shared[line + (index + axis.core_shift) * stride];
      Total sum = target;
      NDPAD_ROLLED
      for (int next = axis.first_term + 1; next < axis.end_term; ++next) {
        const TermWalk<Index>& term = map.terms[next];
        if (!term.covers(index)) continue;
        NDPAD_ROLLED
        for (unsigned repeat = 0; repeat < term.repeats; ++repeat) {
          sum += shared[line + term.cell(index, repeat) * stride];
        }
      }
      target = sum;
    }
  }

  NDPAD_DEVICE static void store(const Parameters& map, std::byte* target, unsigned cells,
                                 unsigned first, Shared& shared) {
    NDPAD_ROLLED
    for (; first < cells; first += batch * block_threads) {
      std::array<unsigned, batch> sources;
      NDPAD_UNROLLED
      for (unsigned i = 0; i < batch; ++i) sources[i] = map.body_offset + first + i * block_threads;
      NDPAD_ROLLED
      for (int next = 0; next < map.slab_rank; ++next) {
        const SlabAxis& along = map.slab_axes[next];
        NDPAD_UNROLLED
        for (unsigned i = 0; i < batch; ++i) {
          sources[i] += along.target_block.quotient(first + i * block_threads) * along.gap;
        }
      }
      std::byte* const address = target + first * sizeof(T);
      NDPAD_UNROLLED
      for (unsigned i = 0; i < batch; ++i) {
        if (first + i * block_threads >= cells) continue;
        write(address + i * block_threads * sizeof(T), from_sum<T>(shared[sources[i]]));
      }
    }
  }

  NDPAD_DEVICE static void run(const Block& block, const Parameters& map, Pointers pointers,
                               Shared& shared) {
    const Index first_slab = Index{block.index()} * map.slabs_per_block;
    const unsigned slabs = lesser<Index>(map.rows - first_slab, map.slabs_per_block);
    const unsigned cells = slabs * map.slab.value;
    const std::byte* const tile =
        pointers.source + std::size_t{first_slab} * map.slab.value * sizeof(T);
    if (map.slabs_adjoin && cells % lanes == 0 && misalignment(tile, vector_bytes) == 0) {
      block.each([&](unsigned thread) { load_vectors(tile, cells / lanes, thread, shared); });
    } else {
      block.each([&](unsigned thread) {
        if (thread >= slabs) return;
        const auto found = find_source_row<Total>(map, first_slab + thread, 0);
        shared.offsets[thread] = found.choices == 1 && found.weight == 1 ? found.offset : several;
      });
      block.each([&](unsigned thread) {
        load_cells(map, pointers.source, first_slab, cells, thread, shared);
      });
    }
    NDPAD_ROLLED
    for (int next = 0; next < map.slab_rank; ++next) {
      block.each(
          [&](unsigned thread) { fold_axis(map, map.slab_axes[next], cells, thread, shared); });
    }
    block.finally([&](unsigned thread) {
      std::byte* const target =
          pointers.target + std::size_t{first_slab} * map.row.value * sizeof(T);
      store(map, target, slabs * map.row.value, thread, shared);
    });
  }
};

}  // namespace

template <class Index>
Entry<FoldParameters<Index>> fold_entry(FoldKernel kernel, DType source, DType target) {
  Entry<FoldParameters<Index>> found;
  const auto same = [&]<class T>(std::type_identity<T>) { found = entry<FoldRows<T, T, Index>>(); };
  visit_among<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(source, same);
  // Where the two differ, one has 16 bits and the other is float.
  visit_float(source.size < target.size ? source : target,
              [&]<class T>(std::type_identity<T> type) {
                same(type);
                if (kernel == FoldKernel::slabs) found = entry<FoldSlabs<T, Index>>();
                if (source.size < target.size) found = entry<FoldRows<T, Sum<T>, Index>>();
                if (source.size > target.size) found = entry<FoldRows<Sum<T>, T, Index>>();
              });
  return found;
}

template Entry<FoldParameters<Narrow>> fold_entry(FoldKernel, DType, DType);
template Entry<FoldParameters<Broad>> fold_entry(FoldKernel, DType, DType);

}  // namespace ndpad::cuda
