#include "plan/sweep.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "rules/index_map.hpp"
#include "rules/modes.hpp"

namespace ndpad {
namespace {

constexpr std::int64_t widest_unit = 16;
// Beyond either limit, a call of the usual kernels for each row and side takes less time.
constexpr std::int64_t most_bytes = 768;
constexpr std::int64_t most_moves = 192;
// Numbers are computed one by one here, and in vectors by the usual pass.
constexpr std::int64_t most_computed_bytes = 160;

// Adjacent bytes that come from adjacent bytes.
struct Stretch {
  Move start;
  std::int64_t bytes;
};

// Whether the pass only negates, or has only walls. Images after the first have other formulas.
bool computes_alike(const BorderPass& pass) {
  const bool has_wall = is_wall(pass.borders.front().side.mode);
  return std::ranges::all_of(pass.borders, [&](const ComputedBorder& border) {
    const Mode mode = border.side.mode;
    return (has_wall ? is_wall(mode) : mode == Mode::antisymmetric) &&
           border.count <= pass.along.size;
  });
}

bool only_copies(const BorderPass& pass) {
  return std::ranges::all_of(pass.borders, [](const ComputedBorder& border) {
    return border.side.mode == Mode::constant || is_index_map(border.side.mode);
  });
}

// Goes through the cells in the order of their addresses, and joins those that it can.
void add_border(std::vector<Stretch>& stretches, std::vector<std::byte>& fills, LineAxis along,
                const ComputedBorder& border, DType dtype, std::int64_t cell_bytes) {
  const Mode mode = is_computing(border.side.mode) ? Mode::symmetric : border.side.mode;
  const bool has_wall = is_wall(border.side.mode);
  if (has_wall)
    fills.insert(fills.end(), border.side.value.bytes(), border.side.value.bytes() + dtype.size);
  const std::int64_t first = border.is_before ? -border.count : along.size;
  for (std::int64_t i = 0; i < border.count; ++i) {
    const std::int64_t position = first + (along.stride < 0 ? border.count - 1 - i : i);
    Move move{position * along.stride, std::ssize(fills), mode == Mode::constant};
    if (move.is_fill) {
      const Scalar value = border.side.value.to(dtype);
      for (std::int64_t done = 0; done < cell_bytes; done += dtype.size) {
        fills.insert(fills.end(), value.bytes(), value.bytes() + dtype.size);
      }
    } else {
      const std::int64_t source = segment_at(mode, along.size, position).source;
      move = {move.target,      source * along.stride,          false,
              border.side.mode, std::ssize(fills) - dtype.size, std::abs(position - source)};
    }
    if (i > 0 && !has_wall &&
        stretches.back().start.target + stretches.back().bytes == move.target &&
        stretches.back().start.source + stretches.back().bytes == move.source) {
      stretches.back().bytes += cell_bytes;
    } else {
      stretches.push_back({move, cell_bytes});
    }
  }
}

}  // namespace

std::optional<Sweep> plan_sweep(const BorderPass& pass, DType dtype) {
  Sweep sweep{pass.offset, pass.across, widest_unit, {}, {}, {}};
  if (computes_alike(pass)) {
    if (dtype.size > widest_unit) return std::nullopt;
    sweep.computes = dtype;
    sweep.unit = dtype.size;
  } else if (!only_copies(pass)) {
    return std::nullopt;
  }

  // Lines side by side, such as channels, count as one with wider cells.
  std::int64_t cell_bytes = dtype.size;
  if (sweep.rows.back().stride == dtype.size) {
    cell_bytes *= sweep.rows.back().size;
    sweep.rows.pop_back();
    merge_lines(sweep.rows);
  }
  std::int64_t cells = 0;
  for (const ComputedBorder& border : pass.borders) cells += border.count;
  if (cells > (sweep.computes ? most_computed_bytes : most_bytes) / cell_bytes) return std::nullopt;

  std::vector<Stretch> stretches;
  for (const ComputedBorder& border : pass.borders) {
    add_border(stretches, sweep.fills, pass.along, border, dtype, cell_bytes);
  }
  for (const Stretch& stretch : stretches) {
    sweep.unit = std::min<std::int64_t>(sweep.unit, std::bit_floor<std::uint64_t>(stretch.bytes));
  }
  for (const auto& [start, bytes] : stretches) {
    for (std::int64_t done = 0; done < bytes; done += sweep.unit) {
      const std::int64_t at = std::min(done, bytes - sweep.unit);  // The last two may overlap.
      Move& move = sweep.moves.emplace_back(start);
      move.target += at;
      move.source += at;
    }
  }
  if (std::ssize(sweep.moves) > most_moves) return std::nullopt;
  return sweep;
}

}  // namespace ndpad
