// The one parser of the commands' positional and named forms.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "objects.hpp"

namespace ndpad::tcl {

// The value of each parameter. Null where the call gives none.
using Values = std::array<Tcl_Obj*, 10>;

struct Syntax {
  // In positional order. Each has its option's name and perhaps another.
  std::vector<std::array<std::string_view, 2>> parameters;
  std::size_t required = 1;
  std::size_t most_positional = required;
  std::string missing{};      // The message for a required parameter that is absent.
  std::string wrong_count{};  // For the positional form.
  std::string too_few{};      // If set, for fewer than `fewest_words` words in either form.
  std::size_t fewest_words = 1;
  std::size_t fewest_positional = required;
  std::string after_unknown{};
  bool mixes_forms = false;  // Whether options may follow positional words.

  // Calls met(index, value) on each value as it is read.
  Values parse(Words words, const std::function<void(std::size_t, Tcl_Obj*)>& met = {}) const;
};

// A word that starts with a minus sign, and is no number or list of numbers.
bool is_option(Tcl_Obj* word);

}  // namespace ndpad::tcl
