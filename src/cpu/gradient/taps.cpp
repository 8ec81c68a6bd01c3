#include "cpu/gradient/taps.hpp"

#include <algorithm>
#include <utility>

#include "plan/layout.hpp"

namespace ndpad::cpu {
namespace {

// No instruction set reads less of a pane.
constexpr std::int64_t smallest_block = 16;
// More would take longer than a pass for each border.
constexpr std::int64_t most_end_taps = 4;

struct Contribution {
  std::int64_t cell;
  std::int64_t offset;
};

// In the order of the terms. Those of the first axis start at `first_term`.
void collect(std::span<const FoldAxis> axes, Contribution at, std::vector<Contribution>& all,
             std::size_t first_term = 0) {
  if (axes.empty()) {
    all.push_back(at);
    return;
  }
  const FoldAxis& axis = axes.front();
  for (const Term& term : std::span(axis.terms).subspan(first_term)) {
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
  Compiler(std::span<const FoldAxis> axes, std::int64_t element_size, TapShape shape)
      : element_size_(element_size), shape_(shape) {
    Layout source{{Kind::opaque, element_size}, {}, {}};
    for (const FoldAxis& axis : axes) {
      for (const Term& term : axis.terms) has_weights_ = has_weights_ || !term.weight.is_one();
      source.shape.push_back(axis.source_size);
      source.strides.push_back(axis.source_stride);
      cells_ *= axis.size;
    }
    block_ = extent_of(source);
    program_.source_bytes = block_.end - block_.begin;
    program_.readable_bytes = std::min(shape.pane_bytes, program_.source_bytes);
  }

  [[nodiscard]] bool is_able() const {
    return !has_weights_ && program_.source_bytes >= smallest_block;
  }

  [[nodiscard]] std::int64_t cells() const { return cells_; }
  TapProgram take() { return std::move(program_); }

  // It gets empty taps up to `fewest`.
  void add_vector(std::span<const Contribution> by_cell, std::int64_t cell,
                  std::int64_t fewest = 0) {
    Lanes lanes;
    auto next = std::ranges::lower_bound(by_cell, cell, {}, &Contribution::cell);
    for (std::int64_t lane = 0; lane < shape_.lanes; ++lane) {
      const auto first = next;
      while (next != by_cell.end() && next->cell == cell + lane) ++next;
      lanes[lane] = {first, next};
    }
    program_.vectors.push_back({cell, 0});
    while (program_.vectors.back().taps < fewest || !std::ranges::all_of(lanes, &Lane::empty)) {
      program_.taps.emplace_back().bytes.fill(0x80);
      for (std::int64_t pane = 0; pane < shape_.panes; ++pane) serve(lanes, pane);
      ++program_.vectors.back().taps;
    }
  }

 private:
  using Lane = std::span<const Contribution>;
  using Lanes = std::array<Lane, 16>;

  // The pane starts at the lowest source that its lanes still wait for.
  void serve(Lanes& all, std::int64_t pane) {
    const std::int64_t count = shape_.lanes / shape_.panes;
    const std::span lanes(&all[pane * count], count);
    std::int64_t start = block_.end - program_.readable_bytes;
    for (const Lane& lane : lanes) {
      if (!lane.empty()) start = std::min(start, lane.front().offset);
    }
    TapProgram::Tap& tap = program_.taps.back();
    tap.panes[pane] = start;
    std::int64_t byte = pane * shape_.pane_bytes;
    for (Lane& lane : lanes) {
      if (!lane.empty() && lane.front().offset + element_size_ <= start + shape_.pane_bytes) {
        for (std::int64_t i = 0; i < element_size_; ++i) {
          tap.bytes[byte + i] = static_cast<std::uint8_t>(lane.front().offset - start + i);
          tap.used |= std::uint64_t{1} << (byte + i);
        }
        lane = lane.subspan(1);
      }
      byte += element_size_;
    }
  }

  std::int64_t element_size_;
  TapShape shape_;
  std::int64_t cells_ = 1;
  bool has_weights_ = false;
  Extent block_;
  TapProgram program_;
};

}  // namespace

std::optional<TapProgram> compile_block(std::span<const FoldAxis> axes, std::int64_t element_size,
                                        TapShape shape) {
  Compiler compiler(axes, element_size, shape);
  if (!compiler.is_able()) return std::nullopt;
  std::vector<Contribution> contributions;
  collect(axes, {0, 0}, contributions);
  std::ranges::sort(contributions, {},
                    [](Contribution each) { return std::pair(each.cell, each.offset); });
  const std::int64_t last = std::max<std::int64_t>(compiler.cells() - shape.lanes, 0);
  for (std::int64_t cell = 0; cell < last; cell += shape.lanes)
    compiler.add_vector(contributions, cell);
  compiler.add_vector(contributions, last);
  return compiler.take();
}

std::optional<ThinRow> compile_thin_row(std::span<const FoldAxis> axes, std::int64_t element_size,
                                        TapShape shape) {
  const FoldAxis& axis = axes.front();
  const std::int64_t channels = axes.size() > 1 ? axes[1].size : 1;
  const std::int64_t last = axis.size * channels - shape.lanes;
  if (shape.lanes == 1 || last < 0 || axis.terms.empty()) return std::nullopt;
  const Term& body = axis.terms.front();
  const auto is_at_an_end = [&](const Term& term) {
    return term.repeats <= most_end_taps &&
           ((term.target + term.count) * channels <= shape.lanes || term.target * channels >= last);
  };
  if (body.count != axis.size || body.step != 1 || body.repeats != 1 ||
      !std::ranges::all_of(std::span(axis.terms).subspan(1), is_at_an_end)) {
    return std::nullopt;
  }
  std::vector<Contribution> borders;
  collect(axes, {0, 0}, borders, 1);
  std::ranges::stable_sort(borders, {}, &Contribution::cell);
  for (std::int64_t taps = 1; taps <= most_end_taps; ++taps) {
    Compiler compiler(axes, element_size, shape);
    if (!compiler.is_able()) break;
    for (const std::int64_t cell : {std::int64_t{0}, last})
      compiler.add_vector(borders, cell, taps);
    ThinRow row{compiler.cells(), body.source * axis.source_stride, compiler.take()};
    if (std::ssize(row.ends.taps) == 2 * taps) return row;
  }
  return std::nullopt;
}

}  // namespace ndpad::cpu
