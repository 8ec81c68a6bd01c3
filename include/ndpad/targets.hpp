// Padding up to a size, and taking padding off again.
#pragma once

#include <cstdint>
#include <vector>

#include "ndpad/array.hpp"
#include "ndpad/solve.hpp"
#include "ndpad/spec.hpp"
#include "ndpad/view.hpp"

namespace ndpad {

// pad() by widths_for(): pad_to(image, {.multiple = Dims{32, 32}}, Mode::reflect).
Array pad_to(const ConstView& input, const Goal& goal, Mode mode = Mode::constant,
             const Scalar& value = {}, Order order = Order::keep);

// The cells of a padded array that hold the input, in the same memory, which may be a GPU's.
// `interior` is as in Spec. Negative widths are refused.
View unpad(const View& padded, const std::vector<Widths>& widths,
           const std::vector<std::int64_t>& interior = {});
ConstView unpad(const ConstView& padded, const std::vector<Widths>& widths,
                const std::vector<std::int64_t>& interior = {});

}  // namespace ndpad
