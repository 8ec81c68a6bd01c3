#include "cpu/halo.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "cpu/threads.hpp"
#include "rules/formulas.hpp"
#include "rules/numbers.hpp"

namespace ndpad::cpu {
namespace {

// More than four moves go over a block of rows at a time, which stays in the L1 cache.
constexpr std::int64_t block_rows = 32;
// A row takes as long as a copy of the cache line that it touches.
constexpr std::int64_t row_cost = 64;

template <std::size_t size>
struct Copy {
  void prepare(const Move& /*move*/, const std::byte* /*fills*/) {}
  static void move(std::byte* target, const std::byte* source) {
    std::memcpy(target, source, size);
  }
};

template <class T>
struct Negate {
  void prepare(const Move& /*move*/, const std::byte* /*fills*/) {}
  static void move(std::byte* target, const std::byte* source) {
    store(target, negated(load<T>(source)));
  }
};

template <class T>
struct Reflect {
  WallImage<T> image;

  void prepare(const Move& move, const std::byte* fills) {
    const Wall<T> wall{load<T>(fills + move.value)};
    image = move.mode == Mode::dirichlet ? wall.dirichlet() : wall.neumann(move.distance);
  }
  void move(std::byte* target, const std::byte* source) const {
    store(target, image.of(load<T>(source)));
  }
};

// With the count known, all the addresses stay in registers.
template <class Unit, std::size_t count>
void sweep_rows(const Move* moves, const std::byte* fills, std::byte* row, std::int64_t stride,
                std::int64_t rows) {
  std::array<std::int64_t, count> targets;
  std::array<const std::byte*, count> sources;
  std::array<std::int64_t, count> steps;
  std::array<Unit, count> units;
  for (std::size_t i = 0; i < count; ++i) {
    units[i].prepare(moves[i], fills);
    targets[i] = moves[i].target;
    sources[i] = (moves[i].is_fill ? fills : row) + moves[i].source;
    steps[i] = moves[i].is_fill ? 0 : stride;
  }
  for (; rows > 0; --rows, row += stride) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      units[i].move(row + targets[i], sources[i]);
      sources[i] += steps[i];
    }
  }
}

}  // namespace

Sweeper::Sweeper(Sweep sweep) : sweep_(std::move(sweep)) {
  for (const LineAxis& axis : sweep_.rows) rows_ *= axis.size;
  if (sweep_.moves.size() % 2 != 0) sweep_.moves.push_back(sweep_.moves.back());
  const auto use = [this]<class Unit>(Unit) {
    two_moves_ = sweep_rows<Unit, 2>;
    four_moves_ = sweep_rows<Unit, 4>;
  };
  if (sweep_.computes) {
    visit_number(*sweep_.computes, [&]<class T>(std::type_identity<T>) {
      if constexpr (!std::is_same_v<T, bool>) {
        if (sweep_.moves.front().mode != Mode::antisymmetric) return use(Reflect<Wrapping<T>>());
      }
      use(Negate<T>());
    });
    return;
  }
  if (sweep_.unit == 1) use(Copy<1>());
  if (sweep_.unit == 2) use(Copy<2>());
  if (sweep_.unit == 4) use(Copy<4>());
  if (sweep_.unit == 8) use(Copy<8>());
  if (sweep_.unit == 16) use(Copy<16>());
}

void Sweeper::run_rows(std::byte* array, std::int64_t begin, std::int64_t end) const {
  const std::vector<Move>& moves = sweep_.moves;
  const LineAxis inner = sweep_.rows.back();
  while (begin < end) {
    std::byte* row = array + sweep_.offset;
    std::int64_t index = begin;
    for (std::size_t axis = sweep_.rows.size(); axis-- > 1; index /= sweep_.rows[axis].size) {
      row += index % sweep_.rows[axis].size * sweep_.rows[axis].stride;
    }
    row += index * sweep_.rows.front().stride;
    const std::int64_t rows = std::min(end - begin, inner.size - begin % inner.size);
    const std::int64_t block = moves.size() > 4 ? block_rows : rows;
    for (std::int64_t done = 0; done < rows; done += block) {
      for (std::size_t i = 0; i < moves.size(); i += 4) {
        (i + 2 == moves.size() ? two_moves_ : four_moves_)(&moves[i], sweep_.fills.data(),
                                                           row + done * inner.stride, inner.stride,
                                                           std::min(block, rows - done));
      }
    }
    begin += rows;
  }
}

void Sweeper::run(std::byte* array) const {
  // A row on a page of its own also waits for its address, so threads pay sooner.
  const bool are_far_apart = std::abs(sweep_.rows.back().stride) >= 4096;
  const int workers = workers_for(rows_ * row_cost / (are_far_apart ? 1 : reuse_penalty));
  if (workers == 1) return run_rows(array, 0, rows_);
  const std::int64_t per_task = ceil_div(rows_, std::int64_t{4} * workers);
  parallel_for({ceil_div(rows_, per_task), workers, rows_ * row_cost},
               [&](std::int64_t task, int /*worker*/) {
                 run_rows(array, task * per_task, std::min((task + 1) * per_task, rows_));
               });
}

HaloExecutable::HaloExecutable(HaloPlan plan, Isa isa) {
  steps_.reserve(plan.size());
  for (auto& step : plan) {
    if (auto* pad = std::get_if<PadPlan>(&step)) {
      steps_.emplace_back(Executable(std::move(*pad), isa));
    } else {
      steps_.emplace_back(Sweeper(std::get<Sweep>(std::move(step))));
    }
  }
}

void HaloExecutable::run(std::byte* array) const {
  for (const auto& step : steps_) {
    if (const auto* pad = std::get_if<Executable>(&step)) {
      pad->run(array, array);
    } else {
      std::get<Sweeper>(step).run(array);
    }
  }
}

}  // namespace ndpad::cpu
