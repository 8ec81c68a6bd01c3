// Part of kernels.cpp: running a Program on many blocks.

template <class LaneShuffle, bool has_fill>
class Replayer {
  static constexpr std::int64_t width = LaneShuffle::shape.width;
  static constexpr std::int64_t table_bytes = has_fill ? 3 * width : width;

  struct Section {
    const Step* begin;
    const Step* end;
    const std::byte* tables;
    std::int64_t bytes;
  };

 public:
  template <class Sink>
  static HWY_NOINLINE void run(const Program& program, const Sheets& sheets) {
    typename Sink::Stage stage;
    Sink sink(sheets.target, sheets.target_end, stage);
    const Replayer replayer(program, sheets);
    const std::int64_t block_bytes = program.bytes();
    const std::byte* sheet = sheets.source;
    for (std::int64_t i = 0; i < sheets.count; ++i, sheet += sheets.source_step) {
      for (const Run& run : sheets.runs) {
        if (run.kind == Run::Kind::copy) {
          replayer.blocks(sink, sheet + run.source * sheets.block_stride,
                          run.step * sheets.block_stride, run.count);
        } else if (run.kind == Run::Kind::fill) {
          sink.fill(sheets.fills[run.fill], run.count * block_bytes);
        } else {
          sink.repeat(run.source * block_bytes, run.count * block_bytes);
        }
      }
    }
    sink.finish();
  }

 private:
  HWY_INLINE Replayer(const Program& program, const Sheets& sheets)
      : sheets_(sheets),
        head_{program.steps.data(), program.steps.data() + program.head_steps,
              program.tables.front().bytes, program.head_bytes},
        tail_{head_.end, head_.begin + program.steps.size(),
              head_.tables + program.head_steps * table_bytes, program.tail_bytes},
        body_source_(program.body_source),
        body_bytes_(program.body_bytes),
        block_bytes_(program.bytes()),
        lowest_(sheets.readable_begin - program.loads.begin),
        highest_(sheets.readable_end - program.loads.end) {}

  // Whether whole vectors stay inside the input and the output on all of these blocks.
  template <class Sink>
  HWY_INLINE bool is_clear(const Sink& sink, const std::byte* source, std::int64_t step,
                           std::int64_t count) const {
    const std::byte* last = source + (count - 1) * step;
    return std::min(source, last) >= lowest_ && std::max(source, last) <= highest_ &&
           count * block_bytes_ + width <= sink.remaining();
  }

  template <class Sink>
  HWY_INLINE void blocks(Sink& sink, const std::byte* source, std::int64_t step,
                         std::int64_t count) const {
    while (count > 0) {
      // Only blocks at the very ends need care, so usually all are clear, or all but the last.
      std::int64_t clear = count;
      if (HWY_UNLIKELY(!is_clear(sink, source, step, clear))) {
        --clear;
        while (clear > 0 && !is_clear(sink, source, step, clear)) clear /= 2;
      }
      if (HWY_UNLIKELY(clear == 0)) {
        careful_block(sink, source);
        clear = 1;
      } else {
        clear_blocks(sink, source, step, clear);
      }
      source += clear * step;
      count -= clear;
    }
  }

  template <class Sink>
  HWY_INLINE void clear_blocks(Sink& sink, const std::byte* source, std::int64_t step,
                               std::int64_t count) const {
    if (body_bytes_ == 0) {
      for (; count > 0; --count, source += step) section(sink, head_, source);
      return;
    }
    for (; count > 0; --count, source += step) {
      section(sink, head_, source);
      sink.copy(source + body_source_, body_bytes_);
      section(sink, tail_, source);
    }
  }

  template <class Sink>
  static HWY_INLINE void section(Sink& sink, Section section, const std::byte* source) {
    std::byte* target = sink.cursor();
    const std::byte* table = section.tables;
    for (const Step* step = section.begin; step != section.end; ++step, table += table_bytes) {
      LaneShuffle::template apply<has_fill>(target + step->store, source + step->load, table);
    }
    sink.advance(section.bytes);
  }

  template <class Sink>
  HWY_INLINE void careful_block(Sink& sink, const std::byte* source) const {
    careful_steps(head_, sheets_, source, sink.cursor(), sink.room());
    sink.advance(std::min(head_.bytes, sink.remaining()));
    sink.copy(source + body_source_, body_bytes_);
    careful_steps(tail_, sheets_, source, sink.cursor(), sink.room());
    sink.advance(tail_.bytes);
  }

  // A vector that crosses the end of the input or of the room goes through a copy of its own.
  static HWY_NOINLINE void careful_steps(Section section, const Sheets& sheets,
                                         const std::byte* source, std::byte* target,
                                         std::int64_t room) {
    std::array<std::byte, width> loaded{};
    std::array<std::byte, width> stored;
    const std::byte* table = section.tables;
    for (const Step* step = section.begin; step != section.end && step->store < room;
         ++step, table += table_bytes) {
      const std::byte* from = source + step->load;
      const std::int64_t begin = std::max<std::int64_t>(sheets.readable_begin - from, 0);
      const std::int64_t end = std::min<std::int64_t>(sheets.readable_end - from, width);
      if (end - begin < width) {
        if (begin < end) copy_short<width / 2>(loaded.data() + begin, from + begin, end - begin);
        from = loaded.data();
      }
      const std::int64_t fits = room - step->store;
      std::byte* to = target + step->store;
      LaneShuffle::template apply<has_fill>(fits < width ? stored.data() : to, from, table);
      if (fits < width) copy_short<width / 2>(to, stored.data(), fits);
    }
  }

  const Sheets& sheets_;
  Section head_;
  Section tail_;
  std::int64_t body_source_;
  std::int64_t body_bytes_;
  std::int64_t block_bytes_;
  const std::byte* lowest_;  // The range of blocks whose loads stay inside the input.
  const std::byte* highest_;
};

template <class LaneShuffle, class Sink>
void replay_into(const Program& program, const Sheets& sheets) {
  if (program.has_fill) {
    Replayer<LaneShuffle, true>::template run<Sink>(program, sheets);
  } else {
    Replayer<LaneShuffle, false>::template run<Sink>(program, sheets);
  }
}

template <class Sink>
void replay_into(const Program& program, const Sheets& sheets) {
  if (program.shuffle.lane == 1) {
    replay_into<ByteShuffle, Sink>(program, sheets);
  } else {
    replay_into<WordShuffle, Sink>(program, sheets);
  }
}

inline void replay(const Program& program, const Sheets& sheets, Stores stores) {
  if constexpr (can_stream) {
    if (stores == Stores::streamed && sheets.target_end - sheets.target >= shortest_streamed) {
      replay_into<StreamedSink>(program, sheets);
      return;
    }
  }
  replay_into<CachedSink>(program, sheets);
}
