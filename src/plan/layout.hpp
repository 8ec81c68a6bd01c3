// Questions about strided memory.
#pragma once

#include <cstdint>

#include "ndpad/view.hpp"

namespace ndpad {

// The bytes that an array touches, as offsets from its first element: [begin, end).
struct Extent {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// Throws if the layout is malformed or its offsets overflow.
Extent extent_of(const Layout& layout);

// The axes, from the slowest in memory to the fastest.
Dims axes_in_memory_order(const Layout& layout);

// `axes` go from the slowest to the fastest.
Layout dense_layout(DType dtype, const Dims& shape, const Dims& axes);

// Whether the array has no gaps, with its axes in this order. An empty one has every order.
bool is_dense(const Layout& layout, const Dims& axes);

// The axes of a result in this order, from the slowest to the fastest.
Dims result_axes(const Layout& input, Order order);

// The dense layout of a result of this shape.
Layout result_layout(const Layout& input, const Dims& shape, Order order);

// Throws unless `output` has this type and shape, and its elements are all at different addresses.
void check_output(const Layout& output, DType dtype, const Dims& shape);

// Throws unless the elements are all at different addresses. The message calls the array `name`.
void check_separate_elements(const char* name, const Layout& layout);

// Throws if the array has elements but no memory.
void check_pointer(const void* data, const Layout& layout);

// Throws if an array has no memory, or the two may share a byte. Disjoint slices of one array
// pass, if some stride separates them.
void check_memory(const void* input, const Layout& input_layout, const void* output,
                  const Layout& output_layout);

}  // namespace ndpad
