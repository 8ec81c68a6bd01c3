// Part of kernels.cpp: running a Program on many blocks.

template <class Sink>
inline constexpr bool is_cached = std::is_same_v<Sink, CachedSink>;

inline constexpr Pattern unmasked{.word = UINT64_MAX};

template <bool has_fill>
class Replayer {
  static constexpr std::int64_t pane = Shuffler::shape.pane;
  static constexpr std::int64_t width = Shuffler::shape.width;
  static constexpr std::int64_t table_bytes = has_fill ? 2 * width : width;

  struct Section {
    const Step* begin;
    const Step* end;
    const std::byte* tables;
    std::int64_t bytes;
  };

 public:
  template <class Sink>
  static HWY_NOINLINE void run(const Programs& programs, const Sheets& sheets) {
    typename Sink::Stage stage;
    Sink sink(sheets.target, sheets.target_end, stage);
    const std::int64_t block_bytes = programs.block_bytes;
    const std::byte* sheet = sheets.source;
    for (std::int64_t i = 0; i < sheets.count; ++i, sheet += sheets.source_step) {
      const Pattern* fills = sheets.fills + i * sheets.sheet_fills_step;
      for (const Run& run : sheets.runs) {
        const std::int64_t bytes = run.count * block_bytes;
        const std::byte* source = sheet + run.source * sheets.block_stride;
        const std::int64_t step = run.step * sheets.block_stride;
        if (run.kind == Run::Kind::fill) {
          sink.fill(fills[run.fill], bytes);
        } else if (run.kind == Run::Kind::repeat) {
          if constexpr (is_cached<Sink>) sink.repeat(run.source * block_bytes, bytes);
        } else if (run.kind == Run::Kind::spread) {
          sink = spread(sink, programs, sheets, fills, source, run.count);
        } else if (const Program* program = programs.by_step[run.step + 1]) {
          Replayer(*program, sheets, fills + run.source * sheets.block_fills_step)
              .copy_run(sink, source, step * program->blocks, whole_times(*program, run.count),
                        bytes);
        } else if (step == 0) {
          sink.fill(make_pattern(source, block_bytes), bytes);
        } else {
          sink.template copy<copy_cached>(source, bytes);
        }
      }
    }
    sink.finish();
  }

 private:
  // A spec with gaps has one fill. The sink goes by value, so that the caller's stays in registers.
  template <class Sink>
  static HWY_NOINLINE Sink spread(Sink sink, const Programs& programs, const Sheets& sheets,
                                  const Pattern* fills, const std::byte* source,
                                  std::int64_t blocks) {
    const std::int64_t bytes = programs.block_bytes;
    const std::int64_t period = programs.gap + 1;
    if (const Program* whole = programs.spread) {
      Replayer<true>(*whole, sheets, fills)
          .copy_run(sink, source, whole->blocks / period * sheets.block_stride,
                    blocks / whole->blocks, blocks * bytes);
    } else {
      for (; blocks > 0; blocks -= period, source += sheets.block_stride) {
        if (const Program* one = programs.by_step[2]) {
          Replayer(*one, sheets, fills).copy_run(sink, source, 0, whole_times(*one, 1), bytes);
        } else {
          sink.template copy<copy_cached>(source, bytes);
        }
        sink.fill(fills[0], programs.gap * bytes);
      }
    }
    return sink;
  }

  template <bool>
  friend class Replayer;

  HWY_INLINE Replayer(const Program& program, const Sheets& sheets, const Pattern* fills)
      : sheets_(sheets),
        mask_(sheets.masked_fill == no_fill ? &unmasked : fills + sheets.masked_fill),
        mask_step_(has_fill ? sheets.block_fills_step : 0),
        head_{program.steps.data(), program.steps.data() + program.head_steps,
              program.tables.data(), program.head_bytes},
        tail_{head_.end, head_.begin + program.steps.size(),
              head_.tables + program.head_steps * table_bytes, program.tail_bytes},
        body_source_(program.body_source),
        body_bytes_(program.body_bytes),
        block_bytes_(program.bytes()),
        lowest_(sheets.readable_begin - program.loads.begin),
        highest_(sheets.readable_end - program.loads.end - (body_bytes_ == 0 ? 0 : overshoot)) {}

  // A division takes as long as a short run.
  static HWY_INLINE std::int64_t whole_times(const Program& program, std::int64_t blocks) {
    if (program.blocks <= 1) return blocks;
    if (blocks < 2 * program.blocks) return blocks < program.blocks ? 0 : 1;
    return blocks / program.blocks;
  }

  // Whether whole vectors stay inside the input and the output, up to the program at `last`.
  template <class Sink>
  HWY_INLINE bool is_clear(const Sink& sink, const std::byte* source, const std::byte* last,
                           std::int64_t bytes) const {
    return std::min(source, last) >= lowest_ && std::max(source, last) <= highest_ &&
           bytes + overshoot <= sink.remaining();
  }

  // Runs the program `count` times, `step` apart in the input, and once more for the rest of
  // `bytes`.
  template <class Sink>
  HWY_INLINE void copy_run(Sink& sink, const std::byte* source, std::int64_t step,
                           std::int64_t count, std::int64_t bytes) {
    bytes -= count * block_bytes_;
    while (count > 0) {
      // Only the very ends need care, so usually all are clear, or all but the last.
      const auto are_clear = [&](std::int64_t first) {
        return is_clear(sink, source, source + (first - 1) * step, first * block_bytes_);
      };
      std::int64_t clear = count;
      if (HWY_UNLIKELY(!are_clear(clear))) {
        --clear;
        while (clear > 0 && !are_clear(clear)) clear /= 2;
      }
      if (HWY_UNLIKELY(clear == 0)) {
        careful_block(sink, source, head_.bytes);
        clear = 1;
      } else {
        clear_blocks(sink, source, step, clear);
      }
      source += clear * step;
      mask_ += clear * mask_step_;
      count -= clear;
    }
    if (bytes == 0) return;
    if (HWY_LIKELY(is_clear(sink, source, source, bytes))) {
      section(sink, head_, source, bytes, mask_->word);
    } else {
      careful_block(sink, source, bytes);
    }
  }

  template <class Sink>
  HWY_INLINE void clear_blocks(Sink& sink, const std::byte* source, std::int64_t step,
                               std::int64_t count) const {
    const Pattern* mask = mask_;
    if (body_bytes_ == 0) {
      if constexpr (is_cached<Sink>) {
        if (count >= 8 && count * block_bytes_ >= 16 * vector_bytes)
          return in_two_halves(sink, source, step, count);
      }
      for (; count > 0; --count, source += step, mask += mask_step_) {
        section(sink, head_, source, head_.bytes, mask->word);
      }
    } else if (tail_.end - head_.begin == 2 && mask_step_ == 0) {
      thin_rows(sink, source, step, count);
    } else {
      for (; count > 0; --count, source += step, mask += mask_step_) {
        section(sink, head_, source, head_.bytes, mask->word);
        sink.template copy<copy_overshooting>(source + body_source_, body_bytes_);
        section(sink, tail_, source, tail_.bytes, mask->word);
      }
    }
  }

  // Decoding a step costs as much as running it, so each is run on a block of either half.
  HWY_INLINE void in_two_halves(CachedSink& sink, const std::byte* source, std::int64_t step,
                                std::int64_t count) const {
    const std::int64_t half = count / 2;
    const std::int64_t source_gap = half * step;
    const std::int64_t target_gap = half * block_bytes_;
    // The first half ends by overshooting into the second, whose start is put back afterwards.
    const std::int64_t early = half / 2;
    std::byte* const middle = sink.cursor() + target_gap;
    const Pattern* mask = mask_;
    const auto pairs = [&](std::int64_t left) {
      for (; left > 0; --left, source += step, mask += mask_step_) {
        const std::array<std::uint64_t, 2> words{mask->word, mask[half * mask_step_].word};
        std::byte* target = sink.cursor();
        const std::byte* table = head_.tables;
        for (const Step* at = head_.begin; at != head_.end; ++at, table += table_bytes) {
          const Shuffler shuffler = Shuffler::load<has_fill>(table);
          const auto [first, second] = at->loads;
          const std::int64_t store = at->store;
          shuffler.apply<has_fill>(target + store, source + first, source + second, words[0]);
          shuffler.apply<has_fill>(target + target_gap + store, source + source_gap + first,
                                   source + source_gap + second, words[1]);
        }
        sink.advance(block_bytes_);
      }
    };
    pairs(half - early);
    const Vector start_of_second = load_vector(middle);
    pairs(early);
    store_vector(middle, start_of_second);
    sink.advance(target_gap);
    if (count % 2 != 0)
      section(sink, head_, source + source_gap, head_.bytes, mask[half * mask_step_].word);
  }

  // The commonest rows have one step on each side, whose tables can stay in registers.
  template <class Sink>
  HWY_INLINE void thin_rows(Sink& sink, const std::byte* source, std::int64_t step,
                            std::int64_t count) const {
    const Shuffler head = Shuffler::load<has_fill>(head_.tables);
    const Shuffler tail = Shuffler::load<has_fill>(tail_.tables);
    const std::uint64_t word = mask_->word;
    const auto head_loads = head_.begin->loads;
    const auto tail_loads = tail_.begin->loads;
    for (; count > 0; --count, source += step) {
      head.apply<has_fill>(sink.cursor(), source + head_loads[0], source + head_loads[1], word);
      sink.advance(head_.bytes);
      sink.template copy<copy_overshooting>(source + body_source_, body_bytes_);
      tail.apply<has_fill>(sink.cursor(), source + tail_loads[0], source + tail_loads[1], word);
      sink.advance(tail_.bytes);
    }
  }

  template <class Sink>
  HWY_INLINE void section(Sink& sink, Section section, const std::byte* source, std::int64_t bytes,
                          std::uint64_t mask) const {
    std::byte* target = sink.cursor();
    const std::byte* table = section.tables;
    const Step* step = section.begin;
    do {
      Shuffler::load<has_fill>(table).template apply<has_fill>(
          target + step->store, source + step->loads[0], source + step->loads[1], mask);
      table += table_bytes;
    } while (++step != section.end && (bytes == section.bytes || step->store < bytes));
    sink.advance(bytes);
  }

  template <class Sink>
  HWY_INLINE void careful_block(Sink& sink, const std::byte* source,
                                std::int64_t head_bytes) const {
    careful_steps(head_, sheets_, source, sink.cursor(), head_bytes, mask_->word);
    sink.advance(head_bytes);
    if (body_bytes_ == 0) return;
    sink.template copy<copy_cached>(source + body_source_, body_bytes_);
    careful_steps(tail_, sheets_, source, sink.cursor(), tail_.bytes, mask_->word);
    sink.advance(tail_.bytes);
  }

  using Spare = std::array<std::byte, width>;

  // A pane that crosses an end of the input is read from a copy of the part inside.
  static HWY_INLINE const std::byte* readable(const std::byte* from, const Sheets& sheets,
                                              Spare& spare) {
    if (HWY_LIKELY(from >= sheets.readable_begin && from + pane <= sheets.readable_end))
      return from;
    const std::int64_t begin = std::max<std::int64_t>(sheets.readable_begin - from, 0);
    const std::int64_t end = std::min<std::int64_t>(sheets.readable_end - from, pane);
    if (begin < end) copy_short<pane / 2>(spare.data() + begin, from + begin, end - begin);
    return spare.data();
  }

  static HWY_NOINLINE void careful_steps(Section section, const Sheets& sheets,
                                         const std::byte* source, std::byte* target,
                                         std::int64_t room, std::uint64_t mask) {
    std::array<Spare, 3> spares{};
    const std::byte* table = section.tables;
    for (const Step* step = section.begin; step != section.end && step->store < room;
         ++step, table += table_bytes) {
      const std::int64_t fits = room - step->store;
      std::byte* to = target + step->store;
      Shuffler::load<has_fill>(table).template apply<has_fill>(
          fits < width ? spares[2].data() : to,
          readable(source + step->loads[0], sheets, spares[0]),
          readable(source + step->loads[1], sheets, spares[1]), mask);
      if (fits < width) copy_short<width / 2>(to, spares[2].data(), fits);
    }
  }

  const Sheets& sheets_;
  const Pattern* mask_;  // That of the next block.
  std::int64_t mask_step_;
  Section head_;
  Section tail_;
  std::int64_t body_source_;
  std::int64_t body_bytes_;
  std::int64_t block_bytes_;
  const std::byte* lowest_;  // The range of blocks whose loads stay inside the input.
  const std::byte* highest_;
};

template <class Sink>
void replay_into(const Programs& programs, const Sheets& sheets) {
  if (programs.has_fill) {
    Replayer<true>::run<Sink>(programs, sheets);
  } else {
    Replayer<false>::run<Sink>(programs, sheets);
  }
}

inline void replay(const Programs& programs, const Sheets& sheets, Stores stores) {
  if constexpr (can_stream) {
    // A repeat would wait for the streamed bytes to come back from memory.
    const auto repeats = [](const Run& run) { return run.kind == Run::Kind::repeat; };
    if (stores == Stores::streamed && sheets.target_end - sheets.target >= shortest_streamed &&
        std::none_of(sheets.runs.begin(), sheets.runs.end(), repeats)) {
      replay_into<StreamedSink>(programs, sheets);
      return;
    }
  }
  replay_into<CachedSink>(programs, sheets);
}
