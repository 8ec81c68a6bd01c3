#include "cuda/launches/lines.hpp"

#include <bit>
#include <cstdlib>

namespace ndpad::cuda {
namespace {

constexpr std::int64_t warp_threads = 32;
constexpr std::int64_t fewest_cells = 8;  // For each thread, unless the line is shorter.

// How many lines lie between two cells of a line.
std::int64_t side_by_side(const Lines& lines) {
  std::int64_t count = 1;
  for (int i = 0; i < lines.rank && std::abs(lines.axes[i].stride) < std::abs(lines.step); ++i) {
    count *= static_cast<std::int64_t>(lines.axes[i].size.value);
  }
  return count;
}

std::int64_t power_above(std::int64_t count) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
}

// Teams are as small as keeps a warp's loads together and `threads` at work.
Teams make_teams(std::int64_t lines, std::int64_t abreast, std::int64_t cells,
                 std::int64_t threads) {
  const std::int64_t wanted = power_above(divide_up(threads, lines));
  const std::int64_t size = std::min({abreast > 1 ? wanted : std::max(wanted, warp_threads),
                                      block_threads / power_above(std::min(abreast, warp_threads)),
                                      power_above(divide_up(cells, fewest_cells))});
  Teams teams;
  teams.size_bits = std::countr_zero(static_cast<std::uint64_t>(size));
  teams.side_by_side = abreast > 1;
  teams.cells = cells;
  teams.slice_cells = cells;
  return teams;
}

std::int64_t team_blocks(const Teams& teams, std::int64_t lines) {
  return divide_up(lines, teams.per_block()) * teams.slices.value;
}

// A job's launch on the cells, and the one that merges the slices if there are several.
struct Stages {
  std::int64_t lines;
  StatisticParameters cells;
  StatisticParameters merge;

  Stages(Basis basis, const Tuning& tuning) : lines(static_cast<std::int64_t>(basis.lines.count)) {
    const std::int64_t threads = 2 * tuning.busy_threads;
    cells.lines = basis.lines;
    cells.cells = basis.cells;
    Teams& teams = cells.teams;
    teams = make_teams(lines, side_by_side(basis.lines), basis.cells, threads);
    // Slicing takes a further launch, so it must at least quarter a thread's work.
    const std::int64_t slices =
        std::min(threads / (lines * teams.size()), basis.cells / (2 * fewest_cells * teams.size()));
    if (slices >= 4)
      teams.slice_cells = divide_up(basis.cells, slices * teams.size()) * teams.size();
    teams.slices = Divisor<Narrow>(divide_up(basis.cells, teams.slice_cells));
    merge = cells;
    merge.merges = true;
    merge.teams = make_teams(lines, 1, teams.slices.value, threads);
  }

  [[nodiscard]] std::int64_t slices() const { return cells.teams.slices.value; }

  void add(Program& program, Entry<StatisticParameters> entry, Places at) const {
    program.launches.emplace_back(entry, team_blocks(cells.teams, lines), cells, at);
    if (slices() > 1)
      program.launches.emplace_back(entry, team_blocks(merge.teams, lines), merge, at);
  }
};

}  // namespace

Lines make_lines(const std::vector<LineAxis>& across, std::int64_t step) {
  Lines lines;
  lines.count = 1;
  lines.step = step;
  for (std::size_t i = across.size(); i-- > 0;) {
    lines.axes[lines.rank++] = {Divisor<Broad>(across[i].size), across[i].stride};
    lines.count *= across[i].size;
  }
  return lines;
}

CellThreads cell_threads(const Lines& lines, std::int64_t cells) {
  return {Divisor<Broad>(side_by_side(lines)), Divisor<Broad>(cells)};
}

void add_reduction(Program& program, Entry<StatisticParameters> entry, Mode mode, Basis basis,
                   Place target, std::int64_t unused) {
  Stages stages(basis, program.tuning);
  stages.cells.mode = stages.merge.mode = mode;
  Places at{basis.first, target};
  if (stages.slices() > 1) {
    at.scratch = program.reserve(unused, stages.lines * stages.slices() * partial_bytes);
  }
  stages.add(program, entry, at);
}

void add_selection(Program& program, Entry<StatisticParameters> entry, std::int64_t rank,
                   int digits, Basis basis, Place target, std::int64_t unused) {
  Stages stages(basis, program.tuning);
  Places at{basis.first, target};
  if (stages.slices() > 1) {
    const std::int64_t counts = stages.slices() * digit_values * sizeof(Broad);
    at.scratch = program.reserve(unused, stages.lines * (selection_bytes + counts));
  }
  const int at_once = stages.slices() > 1 ? 1 : digits;
  for (int digit = 0; digit < digits; digit += at_once) {
    for (StatisticParameters* stage : {&stages.cells, &stages.merge}) {
      stage->rank = rank;
      stage->digits = digits;
      stage->first_digit = digit;
      stage->end_digit = digit + at_once;
    }
    stages.add(program, entry, at);
  }
}

}  // namespace ndpad::cuda
