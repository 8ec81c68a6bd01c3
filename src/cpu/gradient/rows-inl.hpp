// Part of kernels.cpp: adding a batch of source blocks to as many blocks of sums.

template <class T>
struct Batch {
  const std::byte* source;
  std::byte* sums;
  std::int64_t count;
  std::int64_t source_stride;
  std::int64_t sums_stride;
  SumOf<T> weight;
  bool fresh;  // The sums hold nothing yet. They start from +0.0, so that no path gives -0.0.
};

// The cells of one row, and the further cells that are added to each.
struct Span {
  std::int64_t cells;
  std::int64_t repeats;
  std::int64_t repeat_stride;
};

// Zeros at first. std::array's own functions are not compiled for the target, so on NEON they
// cannot construct a vector.
template <class L, int count>
struct Totals {
  HWY_INLINE Totals() {
    for (auto& vector : vectors) vector = L::set(0);
  }
  HWY_INLINE auto& operator[](int index) { return vectors[index]; }

  typename L::Vector vectors[count];  // NOLINT(modernize-avoid-c-arrays)
};

// The hardware's prefetcher loses track of a source that is read in several sweeps.
HWY_INLINE void read_ahead(const std::byte* source) { __builtin_prefetch(source + 2048); }

template <class T, class L, int vectors, int step, bool fresh, bool once>
HWY_INLINE auto sum_vectors(const std::byte* source, const std::byte* sums, Span span,
                            typename L::Vector weight) {
  constexpr std::int64_t lanes = L::shape.lanes;
  constexpr std::int64_t size = sizeof(T);
  Totals<L, vectors> totals;
  for (int i = 0; i < vectors && !fresh; ++i) {
    totals[i] = L::read_sums(sums + i * lanes * sizeof(SumOf<T>));
  }
  if (step < 0) source -= (lanes - 1) * size;
  for (std::int64_t r = 0; r < (once ? 1 : span.repeats); ++r, source += span.repeat_stride) {
    for (int i = 0; i < vectors; ++i) {
      if (lanes > 1 && step > 0 && i * lanes * size % 64 == 0) {
        read_ahead(source + i * lanes * size);
      }
      const auto cells = L::read(source + i * step * lanes * size);
      totals[i] = totals[i] + weight * (step < 0 ? L::reverse(cells) : cells);
    }
  }
  return totals;
}

template <class T, class L, int vectors, int step, bool fresh, bool once>
HWY_INLINE void add_vectors(const std::byte* source, std::byte* sums, Span span,
                            typename L::Vector weight) {
  constexpr std::int64_t bytes = L::shape.lanes * sizeof(SumOf<T>);
  auto totals = sum_vectors<T, L, vectors, step, fresh, once>(source, sums, span, weight);
  for (int i = 0; i < vectors; ++i) {
    if (fresh && once && L::shape.lanes > 1 && i * bytes % 64 == 0) {
      __builtin_prefetch(sums + i * bytes + 1024, 1);
    }
    L::write_sums(sums + i * bytes, totals[i]);
  }
}

template <class T, int step, bool fresh, bool once>
HWY_NOINLINE void add_rows(Batch<T> rows, Span span) {
  using L = Lanes<T>;
  constexpr std::int64_t lanes = L::shape.lanes;
  const auto weight = L::set(rows.weight);
  for (; rows.count > 0;
       --rows.count, rows.source += rows.source_stride, rows.sums += rows.sums_stride) {
    const auto source = [&](std::int64_t at) {
      return rows.source + at * step * std::int64_t{sizeof(T)};
    };
    const auto sums = [&](std::int64_t at) { return rows.sums + at * sizeof(SumOf<T>); };
    if (lanes == 1 || span.cells < lanes) {
      for (std::int64_t at = 0; at < span.cells; ++at) {
        add_vectors<T, OneLane<T>, 1, step, fresh, once>(source(at), sums(at), span, rows.weight);
      }
      continue;
    }
    // The last vector may overlap the one before, so it is summed before that is written.
    const std::int64_t last = span.cells - lanes;
    auto tail = sum_vectors<T, L, 1, step, fresh, once>(source(last), sums(last), span, weight);
    std::int64_t at = 0;
    for (; at + 3 * lanes < last; at += 4 * lanes) {
      add_vectors<T, L, 4, step, fresh, once>(source(at), sums(at), span, weight);
    }
    if (at + lanes < last) {
      add_vectors<T, L, 2, step, fresh, once>(source(at), sums(at), span, weight);
      at += 2 * lanes;
    }
    if (at < last) add_vectors<T, L, 1, step, fresh, once>(source(at), sums(at), span, weight);
    L::write_sums(sums(last), tail[0]);
  }
}

// For borders thinner than a vector, where the loop over the rows is the long one.
template <class T>
HWY_NOINLINE void add_columns(Batch<T> rows, std::int64_t step, Span span) {
  using One = OneLane<T>;
  for (std::int64_t cell = 0; cell < span.cells; ++cell) {
    for (std::int64_t r = 0; r < span.repeats; ++r) {
      const std::byte* source =
          rows.source + cell * step * std::int64_t{sizeof(T)} + r * span.repeat_stride;
      std::byte* sums = rows.sums + cell * sizeof(SumOf<T>);
#pragma GCC unroll 4
      for (std::int64_t row = 0; row < rows.count; ++row) {
        One::write_sums(sums, One::read_sums(sums) + rows.weight * One::read(source));
        source += rows.source_stride;
        sums += rows.sums_stride;
      }
    }
  }
}

// Rows may be `fresh` only if the span is a plain copy.
template <class T>
HWY_INLINE void add_rows(const Batch<T>& rows, std::int64_t step, Span span) {
  if (rows.fresh) return add_rows<T, 1, true, true>(rows, span);
  if (span.cells < 8 && rows.count >= 4) return add_columns(rows, step, span);
  if (step < 0) return add_rows<T, -1, false, false>(rows, span);
  if (span.repeats == 1) return add_rows<T, 1, false, true>(rows, span);
  add_rows<T, 1, false, false>(rows, span);
}

// Sums `cells` adjacent cells of each row into one, in eight lanes on every target.
template <class T>
HWY_NOINLINE void add_totals(Batch<T> rows, std::int64_t cells) {
  using L = Lanes<T>;
  using One = OneLane<T>;
  constexpr std::int64_t width = 8;
  constexpr std::int64_t size = sizeof(T);
  for (; rows.count > 0; --rows.count) {
    std::array<SumOf<T>, width> partials;
    add_vectors<T, L, width / L::shape.lanes, 1, true, false>(
        rows.source, reinterpret_cast<std::byte*>(partials.data()),
        {width, cells / width, width * size}, L::set(1));
    for (std::int64_t half = width / 2; half > 0; half /= 2) {
      for (std::int64_t i = 0; i < half; ++i) partials[i] += partials[half + i];
    }
    typename One::Vector total = partials[0];
    for (std::int64_t i = cells - cells % width; i < cells; ++i) {
      total += One::read(rows.source + i * size);
    }
    One::write_sums(rows.sums, One::read_sums(rows.sums) + rows.weight * total);
    rows.source += rows.source_stride;
    rows.sums += rows.sums_stride;
  }
}

// Several blocks at once share the loads of each tap's tables.
template <class T, int blocks>
HWY_INLINE void replay_on(const TapProgram& program, const Batch<T>& batch) {
  using L = Lanes<T>;
  const auto* loads = program.loads.data();
  const TapProgram::Shuffle* shuffle = program.shuffles.data();
  const auto weight = L::set(batch.weight);
  for (const auto [cell, taps] : program.vectors) {
    Totals<L, blocks> totals;
    for (const auto* const end = loads + taps; loads < end; ++loads, ++shuffle) {
      const typename L::Tap tap(*shuffle);
      const std::byte* first = batch.source + (*loads)[0];
      const std::byte* second = batch.source + (*loads)[1];
      for (int i = 0; i < blocks; ++i) {
        totals[i] =
            totals[i] + tap.read(first + i * batch.source_stride, second + i * batch.source_stride);
      }
    }
    std::byte* const sums = batch.sums + cell * sizeof(SumOf<T>);
    if (batch.fresh && batch.weight == 1) {
      for (int i = 0; i < blocks; ++i) L::write_sums(sums + i * batch.sums_stride, totals[i]);
      continue;
    }
    for (int i = 0; i < blocks; ++i) {
      std::byte* const target = sums + i * batch.sums_stride;
      L::write_sums(target, (batch.fresh ? L::set(0) : L::read_sums(target)) + weight * totals[i]);
    }
  }
}

template <class T>
HWY_NOINLINE void replay(const TapProgram& program, Batch<T> batch) {
  constexpr int blocks = 4;
  const auto advance = [&batch](std::int64_t count) {
    batch.count -= count;
    batch.source += count * batch.source_stride;
    batch.sums += count * batch.sums_stride;
  };
  const std::int64_t ahead = std::min<std::int64_t>(blocks * batch.source_stride, 8192);
  for (; batch.count >= blocks; advance(blocks)) {
    for (std::int64_t at = 0; at < ahead; at += 64) read_ahead(batch.source + ahead + at);
    replay_on<T, blocks>(program, batch);
  }
  for (; batch.count > 0; advance(1)) replay_on<T, 1>(program, batch);
}

template <class T>
void round_sums(std::byte* target, const std::byte* sums, std::int64_t cells) {
  const auto round = [&]<class L>(L /*lanes*/) {
    constexpr std::int64_t lanes = L::shape.lanes;
    for (; cells >= lanes; cells -= lanes) {
      L::write(target, L::read_sums(sums));
      target += lanes * sizeof(T);
      sums += lanes * sizeof(SumOf<T>);
    }
  };
  round(Lanes<T>());
  round(OneLane<T>());
}
