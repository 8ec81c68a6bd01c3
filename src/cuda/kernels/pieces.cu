// Many inputs to one output. A thread writes 16 consecutive bytes of it.
#include "cuda/kernels/device.cuh"
#include "cuda/kernels/pieces_map.hpp"
#include "rules/index_map.hpp"

namespace ndpad::cuda {
namespace {

template <class T, class Map>
struct CopyPieces {
  using Parameters = Map;
  using Shared = NoShared;
  using Index = decltype(Map::units);
  static constexpr unsigned lanes = vector_bytes / sizeof(T);

  struct Spot {
    const std::byte* source;
    std::byte* target;
    int fill;
    Index straight;  // So many units from here on are adjacent in the output, and in the input too.
  };

  NDPAD_DEVICE static Index field(const Map& map, Narrow piece, int index) {
    return read<Index>(&map.table[piece * map.record_bytes + 8 + index * sizeof(Index)]);
  }

  NDPAD_DEVICE static Narrow find_piece(const Map& map, Index cell) {
    NDPAD_ROLLED
    for (int level = 0; level < map.join; ++level) cell = map.levels[level].out_size.quotient(cell);
    const Index index = map.levels[map.join].out_size.remainder(cell);
    if (map.levels[map.join].field < 0) return static_cast<Narrow>(index);
    Narrow piece = 0;
    for (Narrow end = map.pieces; end - piece > 1;) {
      const Narrow middle = (piece + end) / 2;
      (field(map, middle, 0) <= index ? piece : end) = middle;
    }
    return piece;
  }

  NDPAD_DEVICE static Spot locate(const Map& map, std::byte* output, Index position) {
    const Index within = map.element.take(position);
    const Narrow piece = find_piece(map, position);
    Index source = within * Index{sizeof(T)};
    Index target = source;
    Index channel = 0;
    Index cells = 1;
    int fill = no_fill;
    NDPAD_ROLLED
    for (int level = 0; level < map.rank; ++level) {
      const PieceLevel<Index>& axis = map.levels[level];
      const Index index = axis.out_size.take(position);
      target += index * axis.out_stride;
      if (axis.field < 0) continue;
      const Index size = field(map, piece, axis.field);
      const Index stride = field(map, piece, axis.field + 2);
      Index cell = index - field(map, piece, axis.field + 1);
      const Index element_bytes = map.element.value * Index{sizeof(T)};
      Index ahead = stride == element_bytes ? size - cell : 1;
      if (cell >= size) {
        const bool is_after = as_signed(cell) >= 0;
        const Border border = axis.sides[is_after];
        fill = greater(fill, border.fill);
        ahead = border.fill == no_fill ? 1 : is_after ? axis.out_size.value : -cell;
        cell = border.fill == no_fill ? segment_at(border.mode, size, as_signed(cell)).source : 0;
      }
      source += cell * stride;
      if (level == map.channels) {
        channel = index;
      } else if (level == 0 && axis.out_stride == element_bytes) {
        cells = lesser<Index>(ahead, axis.out_size.value - index);
      }
    }
    const auto* input = read<const std::byte*>(&map.table[piece * map.record_bytes]);
    return {fill == no_fill ? input + as_signed(source) : nullptr, output + as_signed(target),
            fill == no_fill ? fill : fill + static_cast<int>(channel),
            cells * map.element.value - within};
  }

  NDPAD_DEVICE static T fetch(const Map& map, const Spot& spot, Index position, unsigned lane) {
    if (spot.fill == no_fill) return read_input<T>(spot.source + lane * sizeof(T));
    const Index unit = spot.fill * map.fill_units.value + map.fill_units.remainder(position + lane);
    return read<T>(&map.table[map.fills_offset + unit * sizeof(T)]);
  }

  NDPAD_DEVICE static void run(const Block& block, const Map& map, Pointers pointers,
                               Shared& /*shared*/) {
    block.finally([&](unsigned thread) {
      Index position = (Index{block.index()} * block_threads + thread) * lanes;
      const Index end = lesser<Index>(position + lanes, map.units);
      NDPAD_ROLLED
      while (position < end) {
        const Spot spot = locate(map, pointers.target, position);
        const auto count = static_cast<unsigned>(lesser<Index>(spot.straight, end - position));
        if (count == lanes && misalignment(spot.target, vector_bytes) == 0) {
          std::array<T, lanes> values;
          NDPAD_UNROLLED
          for (unsigned i = 0; i < lanes; ++i) values[i] = fetch(map, spot, position, i);
          return write(spot.target, pack(values));
        }
        NDPAD_ROLLED
        for (unsigned i = 0; i < count; ++i) {
          write(spot.target + i * sizeof(T), fetch(map, spot, position, i));
        }
        position += count;
      }
    });
  }
};

}  // namespace

template <class Parameters>
Entry<Parameters> pieces_entry(std::int64_t unit) {
  if (unit == 1) return entry<CopyPieces<Unit<1>, Parameters>>();
  if (unit == 2) return entry<CopyPieces<Unit<2>, Parameters>>();
  if (unit == 4) return entry<CopyPieces<Unit<4>, Parameters>>();
  if (unit == 8) return entry<CopyPieces<Unit<8>, Parameters>>();
  return entry<CopyPieces<Unit<16>, Parameters>>();
}

template Entry<FewPieces> pieces_entry(std::int64_t);
template Entry<ManyPieces> pieces_entry(std::int64_t);
template Entry<BroadPieces> pieces_entry(std::int64_t);

}  // namespace ndpad::cuda
