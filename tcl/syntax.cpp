#include "syntax.hpp"

#include <algorithm>
#include <cctype>

#include "rules/modes.hpp"

namespace ndpad::tcl {

bool is_option(Tcl_Obj* word) {
  if (is_pure(word, "list") && try_list(word).value_or(Words{}).size() != 1) return false;
  const std::string_view name = text(word);
  if (!name.starts_with('-') || normalized_name(name.substr(1, 3)) == "inf") return false;
  return name.size() == 1 ||
         (std::isdigit(static_cast<unsigned char>(name[1])) == 0 && name[1] != '.');
}

Values Syntax::parse(Words words, const std::function<void(std::size_t, Tcl_Obj*)>& met) const {
  if (!too_few.empty() && words.size() < fewest_words) refuse("USAGE", too_few);
  Values values{};
  const auto set = [&](std::size_t index, Tcl_Obj* value) {
    values[index] = value;
    if (met) met(index, value);
  };
  std::size_t positional = words.empty() || is_option(words[0]) ? 0 : words.size();
  if (mixes_forms) positional = std::ranges::find_if(words, is_option) - words.begin();
  if (positional > most_positional || (positional > 0 && positional < fewest_positional)) {
    refuse("USAGE", wrong_count);
  }
  for (std::size_t i = 0; i < positional; ++i) set(i, words[i]);
  for (std::size_t i = positional; i < words.size(); i += 2) {
    if (i + 1 == words.size()) refuse("USAGE", "Missing value for parameter");
    const std::string_view name = text(words[i]);
    const auto found = std::ranges::find_if(parameters, [name](const auto& names) {
      return !name.empty() && (names[0] == name || names[1] == name);
    });
    if (found == parameters.end()) refuse("USAGE", "Unknown parameter: ", name, after_unknown);
    set(found - parameters.begin(), words[i + 1]);
  }
  if (std::count(values.begin(), values.begin() + required, nullptr) != 0) refuse("USAGE", missing);
  return values;
}

}  // namespace ndpad::tcl
