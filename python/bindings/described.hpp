// Arrays as the fronts of other frameworks describe them: names, lists and addresses.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "ndpad/view.hpp"
#include "rules/numbers.hpp"

namespace ndpad::python {

using Numbers = std::vector<std::int64_t>;
using NamedType = std::pair<std::string_view, std::int64_t>;  // With its size.
using Strided = std::pair<Numbers, Numbers>;                  // A shape, and strides in bytes.

inline Numbers to_numbers(const Dims& dims) { return {dims.begin(), dims.end()}; }

inline Layout to_layout(DType dtype, const Strided& array) {
  return {dtype, Dims(array.first), Dims(array.second)};
}

// Opaque unless NumPy's name for one of the core's numbers.
inline DType find_dtype(NamedType named) {
  for (const Kind kind : {Kind::floating, Kind::signed_integer, Kind::unsigned_integer,
                          Kind::bfloat, Kind::complex, Kind::boolean}) {
    const DType dtype{kind, named.second};
    if (is_number(dtype) && to_string(dtype) == named.first) return dtype;
  }
  return {Kind::opaque, named.second};
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): frameworks give addresses as integers.
inline void* pointer(std::uintptr_t address) { return reinterpret_cast<void*>(address); }

}  // namespace ndpad::python
