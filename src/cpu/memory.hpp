// Memory for results, recycled through a bounded cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace ndpad::cpu {

// Below this size malloc recycles well, and the cache is not used.
inline constexpr std::int64_t smallest_cached = std::int64_t{64} << 10;

// Aligned to 64 bytes and uninitialised. Null on failure.
void* allocate(std::size_t bytes) noexcept;
void* reallocate(void* data, std::size_t bytes) noexcept;
void release(void* data) noexcept;

using Buffer = std::unique_ptr<void, void (*)(void*)>;

// Throws OutOfMemory, whose message says what the memory was for.
Buffer make_buffer(std::int64_t bytes, const char* purpose);

inline Buffer buffer_if_needed(std::int64_t bytes, const char* purpose) {
  return bytes == 0 ? Buffer(nullptr, release) : make_buffer(bytes, purpose);
}

[[noreturn]] void fail_to_allocate(std::int64_t bytes, const char* purpose,
                                   std::string_view operation = "pad");

// Throws as make_buffer() would for such a result, which another allocator is about to grant. A
// size that fits costs one comparison.
void check_fits(std::string_view operation, std::int64_t bytes);

}  // namespace ndpad::cpu
