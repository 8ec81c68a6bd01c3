// A parsed request, less its widths. Those stay Python's, so that a compiler's symbols fit there.
#pragma once

#include "arguments.hpp"
#include "described.hpp"

namespace ndpad::python {

// Immutable. Requests that mean the same have equal Rules.
class Rules {
 public:
  // `spec` has passed check_dtype().
  Rules(Spec spec, DType dtype);

  // For values that have the array's type already.
  explicit Rules(Spec spec);

  // With every width 0.
  [[nodiscard]] const Spec& spec() const { return spec_; }

  // `widths` has an integer for each side: before, then after, axis by axis.
  [[nodiscard]] Spec with_widths(std::span<const std::int64_t> widths) const;
  [[nodiscard]] Spec with_widths(nb::handle widths) const;

 private:
  Spec spec_;
};

// From the bytes of one element.
Scalar read_cell(nb::handle bytes, DType dtype);

// `rules` is a Rules, or the text that a stored program has in its place.
Spec read_padding(nb::handle widths, nb::handle rules, DType dtype);

// For the arrays of other frameworks than NumPy. `to_bytes` converts a fill to a type that the core
// only copies.
Spec read_foreign_spec(Operation operation, DType dtype, std::size_t rank, const Arguments& given,
                       const std::function<nb::object(nb::handle)>& to_bytes,
                       Symbols* symbols = nullptr);

// None, or the channels' axis (None for all cells) with a tuple of indices along it.
nb::object to_negation(const Spec& spec);

// The fields of Padding in ndpad/_calls/padding.py: the widths and the Rules.
nb::tuple to_padding(Spec spec, DType dtype, const Symbols* symbols = nullptr);

}  // namespace ndpad::python
