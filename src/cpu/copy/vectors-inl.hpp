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

// From a table of 16 bytes.
HWY_INLINE Vector looked_up(const std::byte* table, const std::byte* indices) {
  std::array<std::byte, vector_bytes> bytes;
  for (std::int64_t i = 0; i < vector_bytes; ++i)
    bytes[i] = table[std::to_integer<int>(indices[i])];
  return load_vector(bytes.data());
}

// One step's tables, held in registers where they fit.
struct Shuffler {
  static constexpr Shuffle shape{vector_bytes, vector_bytes};
  const std::byte* table;

  template <bool has_fill>
  static Shuffler load(const std::byte* table) {
    return {table};
  }

  template <bool has_fill>
  HWY_INLINE void apply(std::byte* target, const std::byte* first, const std::byte* second,
                        std::uint64_t fill_mask) const {
    std::array<std::byte, 2 * vector_bytes> panes;
    std::memcpy(panes.data(), first, vector_bytes);
    std::memcpy(&panes[vector_bytes], second, vector_bytes);
    for (std::int64_t i = 0; i < vector_bytes; ++i) {
      const bool filled = has_fill && table[i] == from_fill;
      target[i] = filled ? table[vector_bytes + i] & static_cast<std::byte>(fill_mask >> i % 8 * 8)
                         : panes[std::to_integer<int>(table[i])];
    }
  }
};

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

template <class Tag = Bytes>
HWY_INLINE hn::Vec<Tag> broadcast(std::uint64_t word) {
  return hn::BitCast(Tag(), hn::Set(hn::Repartition<std::uint64_t, Tag>(), word));
}

HWY_INLINE Vector looked_up(const std::byte* table, const std::byte* indices) {
  return hn::TableLookupBytes(hn::LoadDup128(Bytes(), reinterpret_cast<const std::uint8_t*>(table)),
                              load_vector(indices));
}

#if HWY_TARGET == HWY_AVX3_DL

struct Shuffler {
  static constexpr Shuffle shape{32, 64};
  Vector indices;
  Vector fill;

  template <bool has_fill>
  static HWY_INLINE Shuffler load(const std::byte* table) {
    return {load_vector(table), has_fill ? load_vector(table + shape.width) : hn::Zero(Bytes())};
  }

  template <bool has_fill>
  HWY_INLINE void apply(std::byte* target, const std::byte* first, const std::byte* second,
                        std::uint64_t fill_mask) const {
    using Pane = hn::Half<Bytes>;
    const Vector panes = hn::Combine(Bytes(), load_vector<Pane>(second), load_vector<Pane>(first));
    // Highway 1.0.3 has no byte lookup across the whole vector.
    Vector result{_mm512_permutexvar_epi8(indices.raw, panes.raw)};
    if constexpr (has_fill) {
      const Vector marker = hn::Set(Bytes(), std::to_integer<std::uint8_t>(from_fill));
      result = hn::IfThenElse(hn::Eq(indices, marker), hn::And(fill, broadcast(fill_mask)), result);
    }
    store_vector(target, result);
  }
};

#else

// Byte lookups stay within 16-byte blocks, so each pane is loaded into every block. An index
// with its top bit set gives zero, which lets the two lookups and the fill be merged by OR.
struct Shuffler {
  using Tag = hn::CappedTag<std::uint8_t, 32>;
  static constexpr Shuffle shape{16, hn::MaxLanes(Tag())};
  hn::Vec<Tag> from_first;
  hn::Vec<Tag> from_second;
  hn::Vec<Tag> fill;

  template <bool has_fill>
  static HWY_INLINE Shuffler load(const std::byte* table) {
    const hn::RebindToSigned<Tag> signed_tag;
    const auto indices = hn::BitCast(signed_tag, load_vector<Tag>(table));
    const auto in_second = hn::VecFromMask(signed_tag, hn::Gt(indices, hn::Set(signed_tag, 15)));
    return {hn::BitCast(Tag(), hn::Or(indices, in_second)),
            hn::BitCast(Tag(), hn::Sub(indices, hn::Set(signed_tag, 16))),
            has_fill ? load_vector<Tag>(table + shape.width) : hn::Zero(Tag())};
  }

  static HWY_INLINE hn::Vec<Tag> look_up(const std::byte* pane, hn::Vec<Tag> indices) {
    const auto bytes = hn::LoadDup128(Tag(), reinterpret_cast<const std::uint8_t*>(pane));
    return hn::TableLookupBytesOr0(bytes, indices);
  }

  template <bool has_fill>
  HWY_INLINE void apply(std::byte* target, const std::byte* first, const std::byte* second,
                        std::uint64_t fill_mask) const {
    const auto result = hn::Or(look_up(first, from_first), look_up(second, from_second));
    store_vector(target, has_fill ? hn::OrAnd(result, fill, broadcast<Tag>(fill_mask)) : result);
  }
};

#endif
#endif
