// Reads tensors without a call into Python.
#pragma once

#include <nanobind/ndarray.h>

#include <array>

#include "python.hpp"

namespace ndpad::python {

using nb::dlpack::dltensor;

// DLPack's table of C functions, major version 1. They return 0, or set a Python error.
struct ExchangeApi {
  std::uint32_t major;
  std::uint32_t minor;
  std::array<void*, 4> unused;
  int (*view)(void* object, dltensor* result);
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** result);
};

inline std::uintptr_t address_of(const dltensor& view) {
  return reinterpret_cast<std::uintptr_t>(view.data) + view.byte_offset;
}

// Null if the capsule is None, or its table is of no use.
inline const ExchangeApi* read_exchange(nb::handle capsule) {
  if (capsule.is_none()) return nullptr;
  const auto* api =
      static_cast<ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  if (api == nullptr) nb::raise_python_error();
  return api->major == 1 && api->view != nullptr ? api : nullptr;
}

}  // namespace ndpad::python
