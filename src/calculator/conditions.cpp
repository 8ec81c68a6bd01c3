// First each unknown's samples are cut into stretches that behave alike. A stretch that always
// fails is a condition on one size. The others are tried in every combination, and each block of
// failures among those is a condition with "or".
#include "calculator/conditions.hpp"

#include <algorithm>

#include "calculator/typed.hpp"

namespace ndpad::calculator {
namespace {

constexpr std::int64_t endless = INT64_MAX;
constexpr std::size_t max_unknowns = 12;
constexpr std::size_t max_combinations = 20000;

struct Stretch {
  std::int64_t first;
  std::int64_t last;
};
using Stretches = std::vector<Stretch>;

// For each unknown, the places of a first and a last stretch.
using Block = std::vector<std::pair<std::size_t, std::size_t>>;

[[noreturn]] void refuse_many() {
  bad_input("too many sizes are unknown to find the conditions; give numbers for some of them");
}

// The usual sizes, and those with one of the others at a special size.
std::vector<Dims> settings(const std::vector<Unknown>& unknowns, std::size_t varied) {
  Dims usual;
  for (const Unknown& unknown : unknowns) usual.push_back(unknown.usual);
  std::vector<Dims> all{usual};
  for (std::size_t other = 0; other < unknowns.size(); ++other) {
    if (other == varied) continue;
    for (const std::int64_t size : unknowns[other].special) all.emplace_back(usual)[other] = size;
  }
  return all;
}

// Leaves out the stretches that fail in every setting.
Stretches possible_stretches(const std::vector<Unknown>& unknowns, std::size_t varied,
                             const SizeTest& test) {
  const Unknown& unknown = unknowns[varied];
  std::vector<Dims> tried = settings(unknowns, varied);
  const auto is_special = [&](std::int64_t size) {
    return std::binary_search(unknown.special.begin(), unknown.special.end(), size);
  };
  Stretches stretches;
  std::vector<bool> previous;
  for (const std::int64_t size : unknown.samples) {
    std::vector<bool> answers;
    for (Dims& sizes : tried) {
      sizes[varied] = size;
      answers.push_back(test(sizes));
    }
    // A special size may matter only together with sizes that no setting has, so it stands alone.
    if (answers == previous && !is_special(size) && !is_special(size - 1)) continue;
    previous = answers;
    if (!stretches.empty()) stretches.back().last = std::min(stretches.back().last, size - 1);
    if (std::find(answers.begin(), answers.end(), true) != answers.end())
      stretches.push_back({size, endless});
  }
  return stretches;
}

// That a size is in `below` or lower, or in `above` or higher. Either may be null.
std::string outside(const std::string& name, const Stretch* below, const Stretch* above) {
  if (below != nullptr && above != nullptr && below->last + 2 == above->first) {
    return join(name, " != ", below->last + 1);
  }
  const std::string low =
      below == nullptr ? "" : join(name, below->last == 0 ? " == " : " <= ", below->last);
  const std::string high = above == nullptr ? "" : join(name, " > ", above->first - 1);
  return join(low, low.empty() || high.empty() ? "" : " or ", high);
}

void exclude_gaps(const std::string& name, const Stretches& stretches, Conditions& conditions) {
  for (std::size_t i = 0; i <= stretches.size(); ++i) {
    const Stretch* below = i == 0 ? nullptr : &stretches[i - 1];
    const Stretch* above = i == stretches.size() ? nullptr : &stretches[i];
    const std::int64_t gap_last = above == nullptr ? endless : above->first - 1;
    if (gap_last > (below == nullptr ? -1 : below->last))
      conditions.push_back(outside(name, below, above));
  }
}

// The answers of a test on every combination of stretches.
class Grid {
 public:
  Grid(const std::vector<Stretches>& stretches, const SizeTest& test) : stretches_(stretches) {
    std::size_t count = 1;
    for (const Stretches& each : stretches) {
      count *= each.size();
      if (count > max_combinations) refuse_many();
    }
    for (std::size_t cell = 0; cell < count; ++cell) {
      Dims sizes;
      for (const auto& place : block_of(cell))
        sizes.push_back(stretches[sizes.size()][place.first].first);
      holds_.push_back(test(sizes));
    }
  }

  // Blocks of failures that cover them all, each as large as it can be.
  [[nodiscard]] std::vector<Block> failures() const {
    std::vector<Block> blocks;
    std::vector<bool> settled = holds_;
    for (std::size_t cell = 0; cell < settled.size(); ++cell) {
      if (settled[cell]) continue;
      blocks.push_back(grown(block_of(cell)));
      for (const std::size_t covered : cells_of(blocks.back())) settled[covered] = true;
    }
    return blocks;
  }

 private:
  [[nodiscard]] Block block_of(std::size_t cell) const {
    Block block(stretches_.size());
    for (std::size_t i = block.size(); i-- > 0; cell /= stretches_[i].size()) {
      block[i].first = block[i].second = cell % stretches_[i].size();
    }
    return block;
  }

  [[nodiscard]] std::vector<std::size_t> cells_of(const Block& block) const {
    std::vector<std::size_t> cells{0};
    for (std::size_t i = 0; i < block.size(); ++i) {
      std::vector<std::size_t> deeper;
      for (const std::size_t cell : cells) {
        for (std::size_t place = block[i].first; place <= block[i].second; ++place) {
          deeper.push_back(cell * stretches_[i].size() + place);
        }
      }
      cells = std::move(deeper);
    }
    return cells;
  }

  [[nodiscard]] Block grown(Block block) const {
    const auto fails_at = [&](std::size_t i, std::size_t place) {
      Block face = block;
      face[i] = {place, place};
      const std::vector<std::size_t> cells = cells_of(face);
      return std::none_of(cells.begin(), cells.end(), [&](auto cell) { return holds_[cell]; });
    };
    for (std::size_t i = 0; i < block.size(); ++i) {
      auto& [first, last] = block[i];
      while (first > 0 && fails_at(i, first - 1)) --first;
      while (last + 1 < stretches_[i].size() && fails_at(i, last + 1)) ++last;
    }
    return block;
  }

  const std::vector<Stretches>& stretches_;
  std::vector<bool> holds_;
};

}  // namespace

std::optional<Conditions> find_conditions(const std::vector<Unknown>& unknowns,
                                          const SizeTest& test) {
  if (unknowns.size() > max_unknowns) refuse_many();
  Conditions conditions;
  std::vector<Stretches> stretches;
  for (std::size_t i = 0; i < unknowns.size(); ++i) {
    stretches.push_back(possible_stretches(unknowns, i, test));
    if (stretches[i].empty()) return std::nullopt;
    exclude_gaps(unknowns[i].name, stretches[i], conditions);
  }
  for (const Block& block : Grid(stretches, test).failures()) {
    std::string either;
    for (std::size_t i = 0; i < block.size(); ++i) {
      const auto [first, last] = block[i];
      const std::string way =
          outside(unknowns[i].name, first == 0 ? nullptr : &stretches[i][first - 1],
                  last + 1 == stretches[i].size() ? nullptr : &stretches[i][last + 1]);
      either += join(either.empty() || way.empty() ? "" : " or ", way);
    }
    conditions.push_back(either);
  }
  return conditions;
}

}  // namespace ndpad::calculator
