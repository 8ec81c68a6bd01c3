#include "cpu/copy/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "cpu/highway.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/copy/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndpad::cpu::HWY_NAMESPACE {
namespace {

// Each part builds on those before it.
#include "cpu/copy/vectors-inl.hpp"

#include "cpu/copy/spans-inl.hpp"

#include "cpu/copy/sinks-inl.hpp"

#include "cpu/copy/replay-inl.hpp"

#include "cpu/copy/grid-inl.hpp"

void fence() { hwy::FlushStream(); }

const CopyKernels& kernels() {
  static constexpr CopyKernels table{Shuffler::shape, can_stream,  copy_span,
                                     fill_span,       repeat_span, replay,
                                     copy_grid,       copy_spans,  fence};
  return table;
}

}  // namespace
}  // namespace ndpad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndpad::cpu {

static_assert(std::endian::native == std::endian::little, "patterns and tables are little-endian");

Pattern make_pattern(const std::byte* item, std::int64_t size) {
  Pattern pattern{item, size};
  const bool divides_word = size <= 8 && (size & (size - 1)) == 0;
  pattern.fits_word =
      divides_word || (item[0] == item[size - 1] && std::equal(item + 1, item + size, item));
  const auto tiled = [item]<class Unit>(Unit unit) {
    std::memcpy(&unit, item, sizeof(Unit));
    return unit * (UINT64_MAX / std::numeric_limits<Unit>::max());
  };
  pattern.word = size == 8   ? tiled(std::uint64_t{})
                 : size == 4 ? tiled(std::uint32_t{})
                 : size == 2 ? tiled(std::uint16_t{})
                             : tiled(std::uint8_t{});
  return pattern;
}

const CopyKernels& copy_kernels(Isa isa) {
  // In the order of Isa. Null where the build has no code for one.
  static constexpr std::array<const CopyKernels& (*)(), 6> table{
      HWY_CHOOSE_AVX3_DL(kernels), HWY_CHOOSE_AVX3(kernels), HWY_CHOOSE_AVX2(kernels),
      HWY_CHOOSE_SSSE3(kernels),   HWY_CHOOSE_NEON(kernels), HWY_CHOOSE_FALLBACK(kernels)};
  return table.at(static_cast<std::size_t>(isa))();
}

}  // namespace ndpad::cpu
#endif
