// Highway's configuration. Include it before any of Highway's own headers.
//
// Only the headers are used. The library would add the choice of target, but distributions ship it
// as a shared object, which every wheel and program would then need. simd.cpp makes that choice.
#pragma once

#define HWY_WANT_AVX3_DL
#define HWY_COMPILE_ALL_ATTAINABLE
#define HWY_IS_DEBUG_BUILD 0  // Its assertions call into the library.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3_DL | HWY_AVX3 | HWY_AVX2 | HWY_SSSE3 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

#include <hwy/detect_targets.h>
