// A HaloPlan, ready to run on this processor.
#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "cpu/executable.hpp"
#include "plan/halo_plan.hpp"

namespace ndpad::cpu {

class Sweeper {
 public:
  // Makes some moves on `count` rows, the first of which has its first input cell at `row`.
  using Kernel = void (*)(const Move* moves, const std::byte* fills, std::byte* row,
                          std::int64_t stride, std::int64_t count);

  explicit Sweeper(Sweep sweep);

  void run(std::byte* array) const;

 private:
  void run_rows(std::byte* array, std::int64_t begin, std::int64_t end) const;

  Sweep sweep_;
  std::int64_t rows_ = 1;
  Kernel two_moves_ = nullptr;
  Kernel four_moves_ = nullptr;
};

class HaloExecutable {
 public:
  HaloExecutable(HaloPlan plan, Isa isa);

  void run(std::byte* array) const;

 private:
  std::vector<std::variant<Executable, Sweeper>> steps_;
};

}  // namespace ndpad::cpu
