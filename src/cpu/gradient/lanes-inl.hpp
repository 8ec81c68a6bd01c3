// Part of kernels.cpp: vectors of sums, loaded from elements of type T.

template <class T>
using SumOf = std::conditional_t<Half<T>, float, T>;

// One lane, for the ends of rows and for the types and targets that have no vectors.
template <class T>
struct OneLane {
  using Sum = SumOf<T>;
  // Narrower integers would be promoted to int, which may not overflow.
  using Vector = std::conditional_t<std::is_integral_v<T>, std::uint64_t, Sum>;
  static constexpr TapShape shape{1, 1, sizeof(T)};

  static Vector set(Sum value) { return value; }
  static HWY_INLINE Vector read(const std::byte* source) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3_DL
    if constexpr (std::is_same_v<T, float16>) return _cvtsh_ss(load<std::uint16_t>(source));
#endif
    return cast<Sum>(load<T>(source));
  }
  static HWY_INLINE Vector read_backwards(const std::byte* source) { return read(source); }
  static Vector add_times_one(Vector total, Vector cells, Vector /*one*/) { return total + cells; }
  static Vector read_sums(const std::byte* sums) { return load<Sum>(sums); }
  static void write_sums(std::byte* sums, Vector vector) { store(sums, static_cast<Sum>(vector)); }
  static void write(std::byte* target, Vector vector) { store(target, cast<T>(vector)); }

  struct Tap {
    Tap(const TapProgram::Tap& tap, std::int64_t /*readable_bytes*/) : pane(tap.panes[0]) {}
    Vector read(const std::byte* block) const { return OneLane::read(block + pane); }

    std::int64_t pane;
  };
};

template <class T, std::size_t most_lanes = 16>
struct Lanes : OneLane<T> {};

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

namespace hn = hwy::HWY_NAMESPACE;

// SSSE3 has no conversion of float16.
template <class T>
concept HasVectors = std::is_same_v<T, float> || std::is_same_v<T, double> ||
    std::is_same_v<T, bfloat16> ||(std::is_same_v<T, float16>&& HWY_TARGET != HWY_SSSE3);

template <HasVectors T, std::size_t most_lanes>
struct Lanes<T, most_lanes> {
  using Sum = SumOf<T>;
  using Tag = hn::CappedTag<Sum, most_lanes>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::int64_t lanes = hn::MaxLanes(Tag());
  using Bytes = hn::CappedTag<std::uint8_t, lanes * sizeof(T)>;
  static constexpr TapShape shape = HWY_TARGET == HWY_AVX3_DL
                                        ? TapShape{lanes, 1, 64}
                                        : TapShape{lanes, lanes * sizeof(T) > 16 ? 2 : 1, 16};

  template <class D>
  static HWY_INLINE hn::Vec<D> read_as(D tag, const void* bytes) {
    const hn::Repartition<std::uint8_t, D> byte_tag;
    return hn::BitCast(tag, hn::LoadU(byte_tag, static_cast<const std::uint8_t*>(bytes)));
  }

  template <class V>
  static HWY_INLINE void write_bytes(std::byte* target, V vector) {
    const hn::Repartition<std::uint8_t, hn::DFromV<V>> tag;
    hn::StoreU(hn::BitCast(tag, vector), tag, reinterpret_cast<std::uint8_t*>(target));
  }

  static HWY_INLINE Vector widened(hn::Vec<Bytes> bytes) {
    if constexpr (std::is_same_v<T, float16>) {
      return hn::PromoteTo(Tag(), hn::BitCast(hn::Rebind<hwy::float16_t, Tag>(), bytes));
    } else if constexpr (std::is_same_v<T, bfloat16>) {
      const auto halves = hn::BitCast(hn::Rebind<std::uint16_t, Tag>(), bytes);
      return hn::BitCast(Tag(),
                         hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<Tag>(), halves)));
    } else {
      return hn::BitCast(Tag(), bytes);
    }
  }

  static HWY_INLINE Vector set(Sum value) { return hn::Set(Tag(), value); }
  static HWY_INLINE Vector read(const std::byte* source) {
    return widened(read_as(Bytes(), source));
  }
  static HWY_INLINE Vector read_backwards(const std::byte* source) {
    return hn::Reverse(Tag(), read(source - (lanes - 1) * sizeof(T)));
  }
  // On AMD's cores, conversions compete with additions for their units, but not with this.
  static HWY_INLINE Vector add_times_one(Vector total, Vector cells, Vector one) {
    return std::is_same_v<T, float16> ? hn::MulAdd(cells, one, total) : total + cells;
  }
  static HWY_INLINE Vector read_sums(const std::byte* sums) { return read_as(Tag(), sums); }
  static HWY_INLINE void write_sums(std::byte* sums, Vector vector) { write_bytes(sums, vector); }

  static HWY_INLINE void write(std::byte* target, Vector vector) {
    if constexpr (std::is_same_v<T, float16>) {
      write_bytes(target, hn::DemoteTo(hn::Rebind<hwy::float16_t, Tag>(), vector));
    } else if constexpr (std::is_same_v<T, bfloat16>) {
      // Highway's own conversion truncates. This is narrow() on vectors.
      const hn::RebindToSigned<Tag> tag;
      const auto bits = hn::BitCast(tag, vector);
      const auto tie = hn::And(hn::ShiftRight<16>(bits), hn::Set(tag, 1));
      const auto rounded =
          hn::IfThenElse(hn::RebindMask(tag, hn::Eq(vector, vector)),
                         bits + tie + hn::Set(tag, 0x7fff), hn::Set(tag, 0x7fc00000));
      write_bytes(target,
                  hn::DemoteTo(hn::Rebind<std::int16_t, Tag>(), hn::ShiftRight<16>(rounded)));
    } else {
      write_bytes(target, vector);
    }
  }

#if HWY_TARGET == HWY_AVX3_DL
  // Highway 1.0.3 has no byte lookup across the whole vector.
  class Tap {
   public:
    HWY_INLINE Tap(const TapProgram::Tap& tap, std::int64_t readable_bytes)
        : indices_(_mm512_load_si512(tap.bytes.data())),
          pane_(tap.panes[0]),
          used_(tap.used),
          readable_(_bzhi_u64(UINT64_MAX, readable_bytes)) {}

    HWY_INLINE Vector read(const std::byte* block) const {
      const __m512i pane = _mm512_maskz_loadu_epi8(readable_, block + pane_);
      const hn::Vec512<std::uint8_t> bytes{_mm512_maskz_permutexvar_epi8(used_, indices_, pane)};
      if constexpr (Half<T>) {
        return widened(hn::LowerHalf(bytes));
      } else {
        return widened(bytes);
      }
    }

   private:
    __m512i indices_;
    std::int64_t pane_;
    __mmask64 used_;
    __mmask64 readable_;
  };
#else
  // Byte lookups stay within 16-byte blocks, which is why a pane is no wider.
  class Tap {
   public:
    HWY_INLINE Tap(const TapProgram::Tap& tap, std::int64_t /*readable_bytes*/)
        : indices_(read_as(Bytes(), tap.bytes.data())),
          first_(tap.panes[0]),
          second_(tap.panes[1]) {}

    HWY_INLINE Vector read(const std::byte* block) const {
      const hn::Full128<std::uint8_t> pane;
      if constexpr (shape.panes == 2) {
        const auto both =
            hn::Combine(Bytes(), read_as(pane, block + second_), read_as(pane, block + first_));
        return widened(hn::TableLookupBytesOr0(both, indices_));
      } else {
        return widened(hn::TableLookupBytesOr0(read_as(pane, block + first_), indices_));
      }
    }

   private:
    hn::Vec<Bytes> indices_;
    std::int64_t first_;
    std::int64_t second_;
  };
#endif
};

#endif
