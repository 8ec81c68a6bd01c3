// The Spec of a call on a NumPy array, if the kernels can take its elements.
#pragma once

#include <cstdint>
#include <optional>

#include "arguments.hpp"
#include "arrays.hpp"
#include "fills.hpp"
#include "rules/modes.hpp"
#include "rules/numpy_dialect.hpp"

namespace ndpad::python {

enum class Writes : std::uint8_t { new_array, out, halo };

// For the elements that are not numbers.
inline bool kernels_take(PyArray_Descr* descr, const Spec& spec, Writes writes) {
  if (any_side(spec, [](const Side& side) { return is_computing(side.mode); })) return false;
  const bool is_new = writes == Writes::new_array;
  // Between the fields of a record, there may be other fields that are not part of it.
  if (!is_new && PyDataType_HASFIELDS(descr) && has_gaps(descr)) return false;
  // A pad leaves stray bytes in `empty` borders, which are not valid as text or objects.
  const auto is_unwritten = [](const Side& side) {
    return side.mode == Mode::empty && side.width > 0;
  };
  if (writes != Writes::halo && PyDataType_FLAGCHK(descr, NPY_NEEDS_INIT) &&
      any_side(spec, is_unwritten)) {
    return false;
  }
  // Objects are copied as pointers and then counted, which suits only new memory. Variable-width
  // strings point into memory that their own array holds.
  return !PyDataType_REFCHK(descr) || (PyDataType_ISLEGACY(descr) && is_new);
}

// `fills` owns any objects that the result points to. `as_numpy` adds numpy.pad's own checks.
inline std::optional<Spec> read_numpy_spec(FillReader& fills, const Layout& layout,
                                           nb::handle pad_width, nb::handle mode,
                                           nb::handle options, Writes writes,
                                           bool as_numpy = false) {
  const bool is_opaque = layout.dtype.kind == Kind::opaque;
  if (PyCallable_Check(mode.ptr()) != 0 || (is_opaque && find_end_values(options))) {
    return std::nullopt;
  }
  Spec spec = read_spec(layout.shape.size(), pad_width, mode, options,
                        [&fills](Side& side, nb::handle value) { side.value = fills.read(value); });
  if (as_numpy) numpy::check(layout.shape, spec);
  if (is_opaque && !kernels_take(fills.descr(), spec, writes)) return std::nullopt;
  fills.apply_default(spec);
  if (!fills.apply_ramp_precision(options, spec)) return std::nullopt;
  return spec;
}

}  // namespace ndpad::python
