// Tcl's values, read and made.
#pragma once

#include <tcl.h>

#include <climits>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ndpad/dims.hpp"
#include "rules/fail.hpp"

#ifndef TCL_SIZE_MAX
using Tcl_Size = int;
#define TCL_SIZE_MAX INT_MAX
#endif

namespace ndpad::tcl {

using Words = std::span<Tcl_Obj* const>;

// `category` is the second word of errorCode.
class Failure : public std::runtime_error {
 public:
  Failure(const char* category, const std::string& message)
      : std::runtime_error(message), category(category) {}

  const char* category;
};

template <class... Parts>
[[noreturn, gnu::cold]] void refuse(const char* category, const Parts&... parts) {
  throw Failure(category, join(parts...));
}

inline std::string_view text(Tcl_Obj* object) {
  Tcl_Size length = 0;
  const char* bytes = Tcl_GetStringFromObj(object, &length);
  return {bytes, static_cast<std::size_t>(length)};
}

// Whether the value has this type and no text yet. Spelling out bulk data takes many times its
// memory.
inline bool is_pure(const Tcl_Obj* object, std::string_view type) {
  return object->bytes == nullptr && object->typePtr->name == type;
}

// These leave Tcl's own message in `interp`, if there is one. The words last while `object` stays
// a list.
inline std::optional<Words> try_list(Tcl_Obj* object, Tcl_Interp* interp = nullptr) {
  Tcl_Size count = 0;
  Tcl_Obj** items = nullptr;
  if (Tcl_ListObjGetElements(interp, object, &count, &items) != TCL_OK) return std::nullopt;
  return Words(items, static_cast<std::size_t>(count));
}

inline std::optional<double> try_double(Tcl_Obj* object) {
  double value = 0;
  if (Tcl_GetDoubleFromObj(nullptr, object, &value) != TCL_OK) return std::nullopt;
  return value;
}

inline std::optional<std::int64_t> try_integer(Tcl_Obj* object, Tcl_Interp* interp = nullptr) {
  Tcl_WideInt value = 0;
  if (Tcl_GetWideIntFromObj(interp, object, &value) != TCL_OK) return std::nullopt;
  // Tcl 8.6 wraps what fits 64 bits only without its sign.
  if ((try_double(object).value_or(0) < 0) == (value < 0)) return value;
  if (interp != nullptr) {
    Tcl_SetObjResult(interp, Tcl_NewStringObj("integer value too large to represent", -1));
  }
  return std::nullopt;
}

template <class T, class... Parts>
T required(const std::optional<T>& value, const Parts&... message) {
  if (!value) refuse("VALUE", message...);
  return *value;
}

// With Tcl's own messages.
template <class T>
T required(const std::optional<T>& value, Tcl_Interp* interp) {
  if (!value) refuse("VALUE", Tcl_GetStringResult(interp));
  return *value;
}

// Tcl aborts the process where a value outgrows its sizes.
inline Tcl_Size checked_size(std::int64_t count, std::int64_t bytes_each) {
  if (count > TCL_SIZE_MAX / bytes_each) {
    refuse("MEMORY", "a result of ", count, " items is more than this Tcl can hold");
  }
  return static_cast<Tcl_Size>(count);
}

inline Tcl_Obj* new_text(std::string_view value) {
  return Tcl_NewStringObj(value.data(), checked_size(std::ssize(value), 1));
}

inline Tcl_Obj* new_list(const Dims& numbers) {
  Tcl_Obj* list = Tcl_NewObj();
  for (const std::int64_t number : numbers) {
    Tcl_ListObjAppendElement(nullptr, list, Tcl_NewWideIntObj(number));
  }
  return list;
}

}  // namespace ndpad::tcl
