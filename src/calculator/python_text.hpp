// Finds the calls in pasted Python, and cuts them into arguments. Nothing is run.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ndpad::calculator {

// A dotted name, a number, a string with its quotes, or one mark.
struct Token {
  std::string text;
  bool follows_space = false;
  bool starts_line = false;
};
using Tokens = std::vector<Token>;

struct Argument {
  std::string keyword;  // Empty for a positional one.
  Tokens value;
};

// Leaves out comments, the prompts of an interpreter, line numbers and the marks of a diff.
Tokens tokenize(std::string_view text);

// The place after the bracket that closes the one at `open`. Throws if none does.
std::size_t after_closing(const Tokens& tokens, std::size_t open);

// The arguments or items in the brackets that open at `open`.
std::vector<Argument> split_arguments(const Tokens& tokens, std::size_t open);

// `value`, in which a variable gives way to what `earlier` assigns to it. A variable that `earlier`
// mentions twice may have changed, so it stays.
Tokens with_assignments(const Tokens& value, std::span<const Token> earlier);

// The full name of `dotted`, if `earlier` imports its first part: "np.pad" may be "jax.numpy.pad".
std::string imported_name(const std::string& dotted, std::span<const Token> earlier);

// With spaces where the text had some, or with none.
std::string spelled(const Tokens& tokens);
std::string packed(const Tokens& tokens);

}  // namespace ndpad::calculator
