#include "cpu/simd.hpp"

#include <array>
#include <atomic>
#include <string_view>

#include "cpu/highway.hpp"
#include "ndpad/runtime.hpp"
#include "rules/fail.hpp"
#include "rules/modes.hpp"

namespace ndpad::cpu {
namespace {

constexpr std::array<std::string_view, 6> isa_names{"avx512-vbmi", "avx512", "avx2",
                                                    "ssse3",       "neon",   "portable"};

constexpr bool is_built(std::int64_t target) { return (HWY_TARGETS & target) != 0; }

// The features are those of Highway's targets that a compiler uses unasked.
bool is_available(Isa isa) {
#if HWY_ARCH_X86
  __builtin_cpu_init();
#define HAS(feature) (__builtin_cpu_supports(feature) != 0)
  const bool avx2 = HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("fma");
  const bool avx512 =
      avx2 && HAS("avx512f") && HAS("avx512vl") && HAS("avx512dq") && HAS("avx512bw");
  const bool vbmi = avx512 && HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512bitalg") &&
                    HAS("avx512vpopcntdq") && HAS("avx512vnni") && HAS("gfni");
  if (isa == Isa::avx512_vbmi) return is_built(HWY_AVX3_DL) && vbmi;
  if (isa == Isa::avx512) return is_built(HWY_AVX3) && avx512;
  if (isa == Isa::avx2) return is_built(HWY_AVX2) && avx2;
  if (isa == Isa::ssse3) return is_built(HWY_SSSE3) && HAS("ssse3");
#undef HAS
#endif
  if (isa == Isa::neon) return HWY_ARCH_ARM_A64 != 0 && is_built(HWY_NEON);
  return isa == Isa::portable;
}

constexpr int unchosen = -1;
constinit std::atomic<int> chosen{unchosen};

}  // namespace

Isa current_isa() {
  int index = chosen.load(std::memory_order_relaxed);
  if (index == unchosen) {
    int best = 0;
    while (!is_available(static_cast<Isa>(best))) ++best;
    if (chosen.compare_exchange_strong(index, best)) index = best;
  }
  return static_cast<Isa>(index);
}

}  // namespace ndpad::cpu

namespace ndpad {

std::vector<std::string_view> available_simd() {
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < cpu::isa_names.size(); ++i) {
    if (cpu::is_available(static_cast<cpu::Isa>(i))) names.push_back(cpu::isa_names[i]);
  }
  return names;
}

std::string_view simd() { return cpu::isa_names[static_cast<std::size_t>(cpu::current_isa())]; }

void set_simd(std::string_view name) {
  const std::string wanted = normalized_name(name);
  for (std::size_t i = 0; i < cpu::isa_names.size(); ++i) {
    if (cpu::isa_names[i] == wanted && cpu::is_available(static_cast<cpu::Isa>(i))) {
      cpu::chosen.store(static_cast<int>(i), std::memory_order_relaxed);
      return;
    }
  }
  std::string known;
  for (const auto available : available_simd()) known += join(known.empty() ? "" : ", ", available);
  throw Error(Fault::value, "set_simd",
              join("got '", name, "', but this machine has only ", known));
}

}  // namespace ndpad
