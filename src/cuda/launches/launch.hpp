// One launch of a kernel, prepared once and run many times.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "cuda/executable.hpp"
#include "cuda/kernels/kernel.hpp"
#include "plan/gradient_plan.hpp"
#include "rules/fail.hpp"

namespace ndpad::cuda {

// What a kernel gets as its Pointers.
struct Places {
  Place source;
  Place target;
  Place scratch{};
  Place values{};
};

// Powers of two, up to 16.
struct Alignment {
  std::int64_t source = 1;
  std::int64_t target = 1;
};

struct Launch {
  template <class Parameters>
  Launch(Entry<Parameters> entry, std::int64_t blocks, const Parameters& parameters, Places at)
      : function(entry.function),
        blocks(blocks),
        parameters(std::make_shared<const Parameters>(parameters)),
        at(at) {
    static_assert(sizeof(Parameters) + sizeof(Pointers) <= most_parameter_bytes);
    if (blocks > most_blocks) {
      fail(Fault::value, "the array needs ", blocks, " blocks, and so more memory than a GPU has");
    }
  }

  const void* function;
  std::int64_t blocks;
  std::shared_ptr<const void> parameters;
  Places at;
  Alignment needs{};
  // Makes the launch that takes this one's place where the pointers are less aligned.
  std::function<Launch(Alignment)> replan{};
};

constexpr std::int64_t divide_up(std::int64_t amount, std::int64_t size) {
  return (amount + size - 1) / size;
}

// The largest power of two, up to 16, that divides `bits`.
constexpr std::int64_t alignment_of(std::int64_t bits) { return (bits | 16) & -(bits | 16); }

// The launches of a plan, in their order.
struct Program {
  Tuning tuning;
  std::vector<Launch> launches{};
  std::int64_t scratch_bytes = 0;

  // Takes scratch from the offset `unused` on. Pass that by value to give the memory back.
  Place reserve(std::int64_t& unused, std::int64_t bytes) {
    const std::int64_t offset = divide_up(unused, 256) * 256;
    unused = offset + bytes;
    scratch_bytes = std::max(scratch_bytes, unused);
    return {Place::Buffer::scratch, offset};
  }
};

// The plan must have at least one axis.
void add_copy(Program& program, CopyPlan plan, Place source, Place target);
// The flags of ramps count from `staging`.
void add_borders(Program& program, const BorderPass& pass, DType dtype, Place array, Place staging,
                 std::int64_t unused);
void add_statistic(Program& program, const LineStatistic& statistic, DType dtype, Places at,
                   std::int64_t unused);
void add_search(Program& program, const FlatSearch& search, DType dtype, Places at);
void add_fold(Program& program, const Fold& fold, Place source, Place target);
void add_shares(Program& program, const SharePass& pass, Places at, std::int64_t unused);

}  // namespace ndpad::cuda
