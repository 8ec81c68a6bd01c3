// The parameters of the kernel that writes pieces. They hold all that it needs, so a launch moves
// no table to the device, and a graph can capture it.
#pragma once

#include "cuda/kernels/indices.hpp"
#include "cuda/kernels/memory.hpp"
#include "plan/runs.hpp"

namespace ndpad::cuda {

// An axis of the output. Strides are in bytes.
template <class Index>
struct PieceLevel {
  Divisor<Index> out_size;
  Index out_stride = 0;
  int field = -1;  // Where a record has its size, shift and input stride. -1 for a stack's axis.
  std::array<Border, 2> sides{};
};

// A piece's record in the table is its address, and then Indices: its start along the axis that
// joins the pieces, and three for each of its axes.
template <class Index, std::size_t bytes>
struct PieceParameters {
  static constexpr int most_levels = sizeof(Index) == 4 ? 6 : max_rank;

  Index units = 0;            // Of this launch's part of the output.
  Divisor<Index> element;     // The units in one element.
  Divisor<Index> fill_units;  // A fill repeats after so many.
  int rank = 0;
  int join = 0;       // The level that joins the pieces.
  int channels = -1;  // The level whose index picks the fill.
  Narrow pieces = 0;
  Narrow record_bytes = 0;
  Narrow fills_offset = 0;                            // In the table.
  std::array<PieceLevel<Index>, most_levels> levels;  // From the fastest.
  alignas(vector_bytes) std::array<std::byte, bytes> table;
};

// Larger parameters take longer to launch, so a short list has a small table.
using FewPieces = PieceParameters<Narrow, 3712>;
using ManyPieces = PieceParameters<Narrow, 32384>;
using BroadPieces = PieceParameters<Broad, 28992>;

template <class Parameters>
Entry<Parameters> pieces_entry(std::int64_t unit);

}  // namespace ndpad::cuda
