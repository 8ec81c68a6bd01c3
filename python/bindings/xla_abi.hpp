// The part of XLA's stable binary interface for custom calls that ndpad uses. Declaring it here
// keeps jaxlib out of the build. tests/python/fronts/test_jax.py checks it against jaxlib's
// c_api.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ndpad::xla {

// Newer versions only append members, so each struct may be the start of a longer one.
template <class Self>
struct Header {
  std::size_t size = sizeof(Self);
  struct Extension* extension = nullptr;
};

struct Version {
  // These declarations agree with each minor version in this range.
  static constexpr int oldest_minor = 1;
  static constexpr int newest_minor = 6;

  Header<Version> header;
  int major = 0;
  int minor = oldest_minor;
};

struct Metadata {
  std::size_t size;
  Version version;
  std::uint32_t traits;
};

struct Extension {
  static constexpr int asks_for_metadata = 1;

  std::size_t size;
  int type;
  Extension* next;
  Metadata* metadata;
};

// These are the types whose elements are numbers to the core. The rest have one byte or less.
enum class Type : int {  // NOLINT(performance-enum-size): the size is XLA's.
  // clang-format off
  pred = 1, s8, s16, s32, s64, u8, u16, u32, u64, f16, f32, f64, c64 = 15, bf16, c128 = 18,
  // clang-format on
};

struct Buffer {
  Header<Buffer> header;
  Type type;
  void* data;
  std::int64_t rank;
  const std::int64_t* sizes;
};

struct Text {
  const char* data;
  std::size_t size;
};

struct Array {
  Type type;
  std::size_t size;
  const void* data;
};

struct Buffers {
  Header<Buffers> header;
  std::int64_t count;
  const int* kinds;
  const Buffer* const* items;
};

// Sorted by name.
struct Attributes {
  Header<Attributes> header;
  std::int64_t count;
  const int* kinds;
  const Text* const* names;
  const void* const* items;
};

struct Error;
struct Context;

struct NewError {
  Header<NewError> header;
  const char* message;
  int code = 13;  // Internal: the request was checked when it was traced.
};

template <class Value>
struct Query {
  Header<Query> header;
  Context* context;
  Value value{};
};

struct Allocation {
  Header<Allocation> header;
  Context* context;
  std::size_t bytes;
  std::size_t alignment;
  void* data = nullptr;
};

struct Release {
  Header<Release> header;
  Context* context;
  std::size_t bytes;
  void* data;
};

struct Api {
  template <std::size_t count>
  using Unused = void* [count];  // NOLINT(modernize-avoid-c-arrays)

  Header<Api> header;
  Version version;
  Unused<1> internal;
  Error* (*new_error)(NewError*);
  Unused<3> errors_and_handlers;
  Error* (*get_stream)(Query<void*>*);
  Unused<4> types_and_state;
  Error* (*allocate)(Allocation*);
  Error* (*release)(Release*);
  Unused<6> threads_and_futures;
  Error* (*get_device)(Query<std::int32_t>*);
};

struct CallFrame {
  Header<CallFrame> header;
  const Api* api;
  Context* context;
  int stage;
  Buffers arguments;
  Buffers results;
  Attributes attributes;
};

}  // namespace ndpad::xla
