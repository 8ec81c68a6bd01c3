// Names as people type them, and errors about what they typed.
#pragma once

#include <string>
#include <string_view>

#include "rules/fail.hpp"

namespace ndpad::calculator {

template <class... Parts>
[[noreturn]] void bad_input(const Parts&... parts) {
  throw Error(Fault::value, "explain", join(parts...));
}

// In quotes, cut short, and with nothing that a terminal would obey.
std::string quoted(std::string_view text);

// In lower case, without spaces or quotes around it. Only letters, digits and "_-.+:" may remain,
// so it is safe inside generated code.
std::string read_name(std::string_view text, std::string_view what);

}  // namespace ndpad::calculator
