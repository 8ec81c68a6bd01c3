// DLPack's table of C functions, major version 1, which reads a tensor without a call into Python.
// Declaring it here keeps PyTorch out of the build. A test checks it against PyTorch's dlpack.h.
#pragma once

#include <array>
#include <cstdint>

namespace ndpad::dlpack {

inline constexpr std::int32_t cpu = 1;
inline constexpr std::int32_t cuda = 2;

// Later codes are small floats.
enum class Code : std::uint8_t {
  signed_integer,
  unsigned_integer,
  floating,
  bfloat = 4,
  complex,
  boolean
};

struct Tensor {
  void* data;
  std::int32_t device_type;
  std::int32_t device;
  std::int32_t rank;
  Code code;
  std::uint8_t bits;
  std::uint16_t lanes;
  const std::int64_t* shape;
  const std::int64_t* strides;  // In elements.
  std::uint64_t byte_offset;
};

// The functions return 0, or set a Python error.
struct Exchange {
  std::uint32_t major;
  std::uint32_t minor;
  std::array<void*, 4> unused;
  int (*view)(void* object, Tensor* result);
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** result);
};

}  // namespace ndpad::dlpack
