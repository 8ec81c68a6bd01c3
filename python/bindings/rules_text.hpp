// A spec, less its widths, as text: the form that PyTorch's operators and XLA's calls can carry.
//
// It has a word for each side, before then after, axis by axis: the mode's name, then
// "_odd" for an odd reflection, "/" and a stat_length, or "=" and the bytes of a value in
// hexadecimal. A ramp's end has the type that the ramp is computed in. No value means 0.
//
// What belongs to a whole axis follows its first word, each part after an "@": "lon" for lon_axis,
// "gap" and its interior cells, or "fill" and the values of all its channels, joined as one.
// "negate" has "=" and indices along its axis, with commas. Without them it is for all cells.
//
// Saved programs hold this text, so what it has meant must stay.
#pragma once

#include <string>
#include <string_view>

#include "ndpad/spec.hpp"

namespace ndpad::python {

// `spec` is that of a Rules, whose values have the types that the text implies.
std::string write_rules(const Spec& spec);

// Every width is 0.
Spec read_rules(std::string_view text, DType dtype);

}  // namespace ndpad::python
