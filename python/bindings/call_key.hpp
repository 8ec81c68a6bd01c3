// Keys for remembering how arguments were parsed, because a call in a loop repeats them.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <unordered_map>

#include "python.hpp"

namespace ndpad::python {

// Each value is a tag and its contents, so that 0, 0.0, -0.0 and False all differ.
class CallKey {
 public:
  // False for a value that is not plain data, or too long.
  bool add(PyObject* value) {
    if (PyLong_CheckExact(value)) {
      int overflow = 0;
      return put('i', PyLong_AsLongLongAndOverflow(value, &overflow)) && overflow == 0;
    }
    if (PyTuple_Check(value) || PyList_CheckExact(value)) {
      const Py_ssize_t count = PySequence_Fast_GET_SIZE(value);
      PyObject* const* items = PySequence_Fast_ITEMS(value);
      return count < 256 && put('(', static_cast<std::uint8_t>(count)) &&
             std::all_of(items, items + count, [this](PyObject* item) { return add(item); });
    }
    if (PyUnicode_CheckExact(value) && PyUnicode_IS_ASCII(value)) {
      const Py_ssize_t length = PyUnicode_GET_LENGTH(value);
      return put('s', length) && append(PyUnicode_DATA(value), length);
    }
    if (PyFloat_CheckExact(value)) return put('f', PyFloat_AS_DOUBLE(value));
    if (value == Py_None || PyBool_Check(value))
      return put('o', reinterpret_cast<std::uintptr_t>(value));
    return PyDict_CheckExact(value) && add_dict(value);
  }

  bool append(const void* data, Py_ssize_t count) {
    if (count > std::ssize(bytes_) - size_) return false;
    std::copy_n(static_cast<const char*>(data), count, bytes_.data() + size_);
    size_ += count;
    return true;
  }

  [[nodiscard]] std::string_view bytes() const {
    return {bytes_.data(), static_cast<std::size_t>(size_)};
  }

 private:
  bool add_dict(PyObject* dict) {
    bool fits = put('{', PyDict_GET_SIZE(dict));
    PyObject* key = nullptr;
    PyObject* item = nullptr;
    for (Py_ssize_t at = 0; fits && PyDict_Next(dict, &at, &key, &item) != 0;) {
      fits = add(key) && add(item);
    }
    return fits;
  }

  template <class T>
  bool put(char tag, T contents) {
    return append(&tag, 1) && append(&contents, sizeof(T));
  }

  std::array<char, 2048> bytes_;
  Py_ssize_t size_ = 0;
};

struct KeyHash : std::hash<std::string_view> {
  using is_transparent = void;
};

template <class Value>
using ByCallKey = std::unordered_map<std::string, Value, KeyHash, std::equal_to<>>;

}  // namespace ndpad::python
