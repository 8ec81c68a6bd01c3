// Errors in ndpad's voice: the operation, the bad value and the rule.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "ndpad/error.hpp"
#include "ndpad/spec.hpp"

namespace ndpad {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    using std::to_string;
    if constexpr (std::is_convertible_v<Part, std::string_view>) {
      text += part;
    } else {
      text += to_string(part);
    }
  };
  (append(parts), ...);
  return text;
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Fault fault, const Parts&... parts) {
  throw Error(fault, join("pad: ", parts...));
}

// Calls `function`, and puts this name on the errors that the shared rules raise.
template <class Function>
decltype(auto) in_name_of(std::string_view operation, Function function) {
  try {
    return function();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (!message.starts_with("pad: ")) throw;
    throw Error(error.fault(), std::string(operation).append(message.substr(3)));
  }
}

}  // namespace ndpad
