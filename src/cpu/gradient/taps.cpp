#include "cpu/gradient/taps.hpp"

#include <algorithm>

#include "plan/layout.hpp"

namespace ndpad::cpu {
namespace {

constexpr std::int64_t widest_window = 16;

struct Contribution {
  std::int64_t cell;
  std::int64_t offset;

  friend bool operator<(Contribution a, Contribution b) {
    return a.cell != b.cell ? a.cell < b.cell : a.offset < b.offset;
  }
};

void collect(std::span<const FoldAxis> axes, Contribution at, std::vector<Contribution>& all) {
  if (axes.empty()) {
    all.push_back(at);
    return;
  }
  const FoldAxis& axis = axes.front();
  for (const Term& term : axis.terms) {
    for (std::int64_t t = 0; t < term.count; ++t) {
      for (std::int64_t r = 0; r < term.repeats; ++r) {
        const std::int64_t source = term.source + t * term.step + r * term.period;
        collect(axes.subspan(1),
                {at.cell * axis.size + term.target + t, at.offset + source * axis.source_stride},
                all);
      }
    }
  }
}

class Compiler {
 public:
  Compiler(std::span<const Contribution> sorted, Extent block, std::int64_t element_size,
           TapShape shape)
      : sorted_(sorted), block_(block), element_size_(element_size), shape_(shape) {}

  void add_vector(std::int64_t cell) {
    Lanes lanes;
    for (std::int64_t lane = 0; lane < shape_.lanes; ++lane) {
      lanes[lane] = {start_of(cell + lane), start_of(cell + lane + 1)};
    }
    program.vectors.push_back({cell, 0});
    while (!std::ranges::all_of(lanes, &Lane::empty)) {
      program.loads.emplace_back();
      program.shuffles.emplace_back().bytes.fill(0x80);
      for (std::int64_t window = 0; window < shape_.windows; ++window) serve(lanes, window);
      ++program.vectors.back().taps;
    }
  }

  TapProgram program;

 private:
  using Lane = std::span<const Contribution>;
  using Lanes = std::array<Lane, 8>;

  [[nodiscard]] Lane::iterator start_of(std::int64_t cell) const {
    return std::lower_bound(sorted_.begin(), sorted_.end(), Contribution{cell, INT64_MIN});
  }

  // The window starts at the lowest source that its lanes still wait for.
  void serve(Lanes& all, std::int64_t window) {
    const std::int64_t count = shape_.lanes / shape_.windows;
    const std::span lanes(&all[window * count], count);
    std::int64_t start = block_.end - shape_.window_bytes;
    for (const Lane& lane : lanes) {
      if (!lane.empty()) start = std::min(start, lane.front().offset);
    }
    program.loads.back()[window] = start;
    std::uint8_t* bytes = &program.shuffles.back().bytes[window * widest_window];
    for (Lane& lane : lanes) {
      if (!lane.empty() && lane.front().offset + element_size_ <= start + shape_.window_bytes) {
        for (std::int64_t i = 0; i < element_size_; ++i) {
          bytes[i] = static_cast<std::uint8_t>(lane.front().offset - start + i);
        }
        lane = lane.subspan(1);
      }
      bytes += element_size_;
    }
  }

  std::span<const Contribution> sorted_;
  Extent block_;
  std::int64_t element_size_;
  TapShape shape_;
};

}  // namespace

std::optional<TapProgram> compile_taps(std::span<const FoldAxis> axes, std::int64_t element_size,
                                       TapShape shape) {
  Layout source{{Kind::opaque, element_size}, {}, {}};
  std::int64_t cells = 1;
  for (const FoldAxis& axis : axes) {
    for (const Term& term : axis.terms) {
      if (!term.weight.is_one()) return std::nullopt;
    }
    source.shape.push_back(axis.source_size);
    source.strides.push_back(axis.source_stride);
    cells *= axis.size;
  }
  const Extent block = extent_of(source);
  if (block.end - block.begin < widest_window) return std::nullopt;

  std::vector<Contribution> contributions;
  collect(axes, {0, 0}, contributions);
  std::sort(contributions.begin(), contributions.end());
  Compiler compiler(contributions, block, element_size, shape);
  const std::int64_t full = cells / shape.lanes * shape.lanes;
  if (full < cells) compiler.add_vector(full);
  for (std::int64_t cell = 0; cell < full; cell += shape.lanes) compiler.add_vector(cell);
  return std::move(compiler.program);
}

}  // namespace ndpad::cpu
