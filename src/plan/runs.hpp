// Any stretch of a padded axis as a few runs, however wide its borders are.
#pragma once

#include <array>
#include <cstdint>

#include "ndpad/spec.hpp"

namespace ndpad {

inline constexpr int no_fill = -1;

// A border copies by `mode`, unless it has a fill.
struct Border {
  Mode mode = Mode::edge;
  int fill = no_fill;  // Index in the plan's fills. Where two meet, the higher index wins.
};

// Where each output index of one axis gets its cell from.
struct AxisMap {
  std::int64_t size = 1;  // The input's cells, and those in the gaps between them.
  std::int64_t out_size = 1;
  std::int64_t shift = 0;  // Output index j is position j - shift of the extended input.
  Border before{};
  Border after{};
  std::int64_t gap = 0;  // Cells between the input's own, which have the fill of `before`.

  // The output indices that hold the input itself.
  [[nodiscard]] std::int64_t body_begin() const;
  [[nodiscard]] std::int64_t body_end() const;
  [[nodiscard]] bool has_border() const { return gap > 0 || body_end() - body_begin() < out_size; }
};

// A `spread` copies forwards, with a whole gap after each cell. Its count includes the gaps.
struct Run {
  enum class Kind : std::uint8_t { copy, fill, repeat, spread };
  Kind kind;
  std::int8_t step;  // copy: the source index moves by 1, -1 or 0.
  int fill;          // fill: its index.
  std::int64_t count;
  std::int64_t source;  // copy: the first source index. repeat: how far back its period starts.
};

// The runs of the output indices [begin, end), in order. A repeat reads only from inside that
// range, so separate ranges can be written at the same time.
class Runs {
 public:
  Runs(const AxisMap& axis, std::int64_t begin, std::int64_t end);

  [[nodiscard]] const Run* begin() const { return runs_.data(); }
  [[nodiscard]] const Run* end() const { return runs_.data() + size_; }

 private:
  void add_body(const AxisMap& axis, std::int64_t position, std::int64_t count);
  void add_border(Border border, std::int64_t size, std::int64_t position, std::int64_t count);

  // The body, and on each side up to three runs for a period and one that repeats it. With gaps,
  // the body is up to four runs and a side is one.
  std::array<Run, 9> runs_;
  std::size_t size_ = 0;
};

}  // namespace ndpad
