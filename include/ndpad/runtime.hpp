// What this machine offers, and process-wide settings. None of them changes a result.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ndpad {

std::string_view version();

// The most threads that one call uses, the caller's included: from 1 to 1024.
int num_threads();
void set_num_threads(std::int64_t count);

// The instruction sets that this build and processor have, best first. The best is the default.
std::vector<std::string_view> available_simd();
std::string_view simd();
void set_simd(std::string_view name);

// Freed results are kept for reuse, since fresh pages cost more than the padding. The limit is
// 256 MiB at the start, and 0 turns the cache off.
std::int64_t cache_limit();
void set_cache_limit(std::int64_t bytes);
std::int64_t cached_bytes();
void empty_cache();

namespace cuda {

// Why the kernels cannot run on this GPU, and what to do about it. Empty if they can. The first
// call for a device asks the driver, which is safe from any thread and during a stream capture.
std::string obstacle(int device);

}  // namespace cuda

}  // namespace ndpad
