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

  [[nodiscard]] dltensor view_of(nb::handle tensor) const {
    dltensor result;
    if (view(tensor.ptr(), &result) != 0) nb::raise_python_error();
    return result;
  }

  [[nodiscard]] std::uintptr_t stream_of(const dltensor& tensor) const {
    void* stream = nullptr;
    const auto [device_type, device] = tensor.device;
    if (current_stream(device_type, device, &stream) != 0) nb::raise_python_error();
    return reinterpret_cast<std::uintptr_t>(stream);
  }
};

inline bool is_on_cpu(const dltensor& view) {
  return view.device.device_type == nb::device::cpu::value;
}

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
