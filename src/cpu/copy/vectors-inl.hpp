// Part of kernels.cpp: the few vector operations that copying needs.

#undef NDPAD_PORTABLE
#define NDPAD_PORTABLE (HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128)

inline constexpr bool can_stream = HWY_ARCH_X86 && !NDPAD_PORTABLE;
inline constexpr std::int64_t line_bytes = 64;

#if NDPAD_PORTABLE

// Highway's fallback may have one lane, so this target uses plain arrays.
inline constexpr std::int64_t vector_bytes = 16;
using Vector = std::array<std::uint64_t, vector_bytes / 8>;

HWY_INLINE Vector load_vector(const std::byte* source) {
  Vector vector;
  std::memcpy(&vector, source, vector_bytes);
  return vector;
}

HWY_INLINE void store_vector(std::byte* target, Vector vector) {
  std::memcpy(target, &vector, vector_bytes);
}

HWY_INLINE void stream_vector(std::byte* target, Vector vector) { store_vector(target, vector); }

HWY_INLINE Vector broadcast(std::uint64_t word) {
  Vector vector;
  vector.fill(word);
  return vector;
}

template <class Lane>
struct LaneShuffle {
  static constexpr Shuffle shape{sizeof(Lane), vector_bytes};

  template <bool has_fill>
  static HWY_INLINE void apply(std::byte* target, const std::byte* source, const std::byte* table) {
    for (std::int64_t at = 0; at < vector_bytes; at += sizeof(Lane)) {
      const std::byte* from = source + std::to_integer<std::size_t>(table[at]) * sizeof(Lane);
      if (has_fill && table[vector_bytes + at] == std::byte{0}) {
        from = table + 2 * vector_bytes + at;
      }
      std::memcpy(target + at, from, sizeof(Lane));
    }
  }
};

using ByteShuffle = LaneShuffle<std::uint8_t>;
using WordShuffle = LaneShuffle<std::uint32_t>;

#else

namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::ScalableTag<std::uint8_t>;
using Bytes16 = hn::Full128<std::uint8_t>;
using Vector = hn::Vec<Bytes>;
inline constexpr std::int64_t vector_bytes = hn::MaxLanes(Bytes());

template <class Tag = Bytes>
HWY_INLINE hn::Vec<Tag> load_vector(const std::byte* source) {
  return hn::LoadU(Tag(), reinterpret_cast<const std::uint8_t*>(source));
}

template <class V>
HWY_INLINE void store_vector(std::byte* target, V vector) {
  hn::StoreU(vector, hn::DFromV<V>(), reinterpret_cast<std::uint8_t*>(target));
}

HWY_INLINE void stream_vector(std::byte* target, Vector vector) {
  hn::Stream(vector, Bytes(), reinterpret_cast<std::uint8_t*>(target));
}

HWY_INLINE Vector broadcast(std::uint64_t word) {
  return hn::BitCast(Bytes(), hn::Set(hn::ScalableTag<std::uint64_t>(), word));
}

template <class Tag, int lane>
struct LaneShuffle {
  static constexpr int width = hn::MaxLanes(Tag());
  static constexpr Shuffle shape{lane, width};

  static HWY_INLINE hn::Vec<Tag> permute(hn::Vec<Tag> vector, hn::Vec<Tag> indices) {
    if constexpr (width == 16) {
      return hn::TableLookupBytes(vector, indices);
    } else if constexpr (lane == 4) {
      const hn::Repartition<std::uint32_t, Tag> words;
      const auto lanes = hn::IndicesFromVec(words, hn::BitCast(words, indices));
      return hn::BitCast(Tag(), hn::TableLookupLanes(hn::BitCast(words, vector), lanes));
    } else {
#if HWY_TARGET == HWY_AVX3_DL
      // Highway 1.0.3 has no byte lookup across the whole vector.
      return hn::Vec<Tag>{_mm512_permutexvar_epi8(indices.raw, vector.raw)};
#endif
    }
  }

  template <bool has_fill>
  static HWY_INLINE void apply(std::byte* target, const std::byte* source, const std::byte* table) {
    auto vector = permute(load_vector<Tag>(source), load_vector<Tag>(table));
    if constexpr (has_fill) {
      vector = hn::OrAnd(load_vector<Tag>(table + 2 * std::int64_t{width}), vector,
                         load_vector<Tag>(table + width));
    }
    store_vector(target, vector);
  }
};

using ByteShuffle = LaneShuffle<std::conditional_t<HWY_TARGET == HWY_AVX3_DL, Bytes, Bytes16>, 1>;
// Words help only where they can be shuffled across a wider vector than bytes can.
using WordShuffle = std::conditional_t<vector_bytes == 16, ByteShuffle, LaneShuffle<Bytes, 4> >;

#endif
