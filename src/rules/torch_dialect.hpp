// What a call to torch.nn.functional.pad means. PyTorch's limits on rank and width are no part of
// that: calculator/dialects/torch_limits.hpp has them, by version.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ndpad/spec.hpp"

namespace ndpad::torch {

// Python's RuntimeError, in the newest PyTorch's words where it has some.
class RuntimeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Python's NotImplementedError, which is a RuntimeError there too.
class NotImplementedError : public RuntimeError {
 public:
  using RuntimeError::RuntimeError;
};

// Slice the input, then pad the slice. Only `circular` slices anything away.
struct Meaning {
  Dims start;  // The slice's first index on each axis.
  Dims shape;  // The slice's shape.
  Spec spec;   // Its fills are zero.
  Dims output_shape;
};

// Throws for a call that is malformed or has no result. `has_value` says that the call gave a
// `value` other than None or 0.
Meaning interpret(const Dims& shape, std::span<const std::int64_t> pad, std::string_view mode,
                  bool has_value = false);

// The steps of interpret(), for callers that have no sizes or add checks of their own.

// Takes PyTorch's four names and "symmetric", exactly as written.
Mode parse_mode(std::string_view name);

// One pair for each axis, first axis first. Throws for a tuple of odd length, or too long.
std::vector<Widths> widths_by_axis(std::size_t rank, std::span<const std::int64_t> pad);

// Throws if mode `constant` would crop more cells than an axis has.
void check_constant_crop(const Dims& shape, const std::vector<Widths>& widths);

// The message for an output that is too small in one of its last 1, 2 or 3 axes.
std::string too_small(const Dims& shape, const Dims& output, std::size_t pairs);

inline constexpr const char* circular_too_small =
    "Negative padding value is resulting in an empty dimension";

}  // namespace ndpad::torch
