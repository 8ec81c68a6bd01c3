// Finds the pad call in pasted Python, and matches its arguments with its parameters.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "calculator/python_text.hpp"

namespace ndpad::calculator {

// A list of names here is words with spaces between them. has_word() ignores letter case.
std::vector<std::string> words(std::string_view list);
bool has_word(std::string_view list, std::string_view word);

struct Function {
  std::string_view framework;
  std::string_view modules;  // The usual names, the commonest first.
  std::string_view name;
  std::string_view positional;
  std::string_view keywords{};  // Those that have no position.
};

inline constexpr std::string_view numpy_keywords =
    "constant_values end_values stat_length reflect_type";

// A call of a pad function or a layer, whose name is the token at `place`.
struct Site {
  const Function* function = nullptr;
  std::string layer{};
  std::size_t place = 0;
};

// The outermost call, or one with no function if the text is only widths. A bare `pad` is taken for
// that of `framework`.
Site find_site(const Tokens& tokens, std::string_view framework);

// The arguments of a call, by their parameters' names in lower case.
class Arguments {
 public:
  Arguments(const Tokens& tokens, const Site& site);

  [[nodiscard]] const std::vector<Argument>& all() const { return all_; }

  // The argument with one of these names. If there is none, find() gives null and need() throws.
  [[nodiscard]] const Tokens* find(std::string_view names) const;
  [[nodiscard]] const Tokens& need(std::string_view names, std::string_view what) const;

 private:
  std::string name_;
  std::vector<Argument> all_;
};

}  // namespace ndpad::calculator
