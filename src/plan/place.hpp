// Where a step of a plan reads or writes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ndpad/plan.hpp"

namespace ndpad {

struct Place {
  enum class Buffer : std::uint8_t { input, output, primal, scratch };
  Buffer buffer = Buffer::scratch;
  std::int64_t offset = 0;

  // The address. It is not const, but steps write only to the output and the scratch.
  [[nodiscard]] std::byte* in(const Buffers& buffers) const {
    const void* start = buffer == Buffer::input    ? buffers.input
                        : buffer == Buffer::output ? buffers.output
                        : buffer == Buffer::primal ? buffers.primal
                                                   : buffers.scratch;
    return static_cast<std::byte*>(const_cast<void*>(start)) + offset;
  }
};

inline Place operator+(Place place, std::int64_t bytes) {
  return {place.buffer, place.offset + bytes};
}

}  // namespace ndpad
