// A spec, less its widths, as text. Compilers can carry that as an operator's argument, and Python
// can hash it quickly.
//
// It has a word for each side, before then after for each axis in turn: the mode's name, then
// "_odd" for an odd reflection, "/" and a stat_length, or "=" and the bytes of a value in
// hexadecimal. A ramp's end has the type that the ramp is computed in. No value means 0.
//
// What belongs to a whole axis follows its first word, each part after an "@": "lon" for lon_axis,
// "gap" and its interior cells, or "fill" and the values of all its channels, joined as one.
//
// Saved programs hold this text, so what it has meant must stay.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ndpad/spec.hpp"

namespace ndpad::python {

std::string write_rules(const Spec& spec, DType dtype);

// `widths` has one number for each word.
Spec read_rules(std::string_view text, std::span<const std::int64_t> widths, DType dtype);

}  // namespace ndpad::python
