// What the page needs of a pasted call, beside parse_call().
#pragma once

#include <string>
#include <string_view>

namespace ndpad::calculator {

// Each is empty if the text does not settle it.
struct Choices {
  std::string framework;
  std::string mode;
};

// The page's fields follow these. Throws if a call cannot be read.
Choices choices_in(std::string_view pad);

}  // namespace ndpad::calculator
