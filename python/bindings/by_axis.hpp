// The forms of an argument that has one value for each axis, such as a shape to reach.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "per_side.hpp"

namespace ndpad::python {

using Values = std::vector<nb::object>;

inline bool is_mapping(nb::handle argument) {
  PyObject* raw = argument.ptr();
  if (PyDict_Check(raw)) return true;
  return !PyLong_Check(raw) && !PyTuple_Check(raw) && !PyList_Check(raw) && !PyUnicode_Check(raw) &&
         nb::hasattr(argument, "keys");
}

// Text, 0-d arrays and a compiler's symbols are single values.
inline bool is_listed(nb::handle argument) {
  PyObject* raw = argument.ptr();
  if (PyTuple_Check(raw) || PyList_Check(raw)) return true;
  if (PyLong_Check(raw) || PyUnicode_Check(raw) || PyBytes_Check(raw)) return false;
  const nb::object rank = nb::getattr(argument, "ndim", nb::none());
  return rank.is_none() ? PySequence_Check(raw) != 0 : !rank.equal(nb::int_(0));
}

inline Values listed(nb::handle argument) {
  if (!is_listed(argument)) return {nb::borrow(argument)};
  const bool is_array = !PyTuple_Check(argument.ptr()) && nb::hasattr(argument, "tolist");
  Values values;
  values.reserve(8);
  for (const nb::handle value : is_array ? argument.attr("tolist")() : nb::borrow(argument)) {
    if (values.size() > max_rank) fail(Fault::value, "an array can have at most 64 axes");
    values.push_back(nb::borrow(value));
  }
  return values;
}

// Returns a value for each axis, which is null where there is none. A list goes to `axes`, or else
// to the last axes, and an ellipsis in it stands for as many Nones as are missing.
inline Values by_axis(const char* name, nb::handle argument, std::size_t rank,
                      const std::optional<Dims>& axes = std::nullopt) {
  Values values(rank);
  if (is_mapping(argument)) {
    if (axes) fail(Fault::value, name, " is a dict by axis, so it takes no axis beside it");
    for_each_named_axis(name, argument, rank, [&](std::size_t axis, nb::handle value) {
      values[axis] = nb::borrow(value);
    });
    return values;
  }
  Values given = listed(argument);
  if (axes) {
    if (given.size() != 1 && given.size() != axes->size()) {
      fail(Fault::value, name, " ", shown(argument), " needs one value, or one for each of axis");
    }
    for (std::size_t i = 0; i < axes->size(); ++i) values[(*axes)[i]] = given[i % given.size()];
    return values;
  }
  auto dots = std::ranges::find_if(given, [](nb::handle value) { return value.is(Py_Ellipsis); });
  if (dots != given.end()) {
    dots = given.erase(dots);
    given.insert(dots, rank - std::min(rank, given.size()), nb::none());
  }
  if (given.size() > rank) {
    fail(Fault::value, name, " ", shown(argument), " has more axes than the array, which has ",
         rank);
  }
  std::move(given.begin(), given.end(), values.end() - std::ssize(given));
  return values;
}

}  // namespace ndpad::python
