#include "calculator/typed.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <utility>

#include "ndpad/explain.hpp"
#include "calculator/layers.hpp"
#include "rules/modes.hpp"

namespace ndpad::calculator {
namespace {

using Form = PadArgument::Form;
constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t max_length = 10000;
constexpr int max_depth = 6;
constexpr std::string_view spaces = " \t\r\n";
constexpr std::string_view marks = "([{)]},:=";

bool only(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == npos;
}

// Puts ASCII for what word processors and web pages put in, and drops enclosing quotes.
std::string plain(std::string_view typed, std::string_view what) {
  if (typed.size() > max_length) bad_input("the ", what, " is over ", max_length, " bytes long");
  constexpr std::array<std::pair<std::string_view, char>, 11> lookalikes{{
      {"\u2212", '-'},
      {"\u2013", '-'},
      {"\u00d7", 'x'},
      {"\u00a0", ' '},
      {"\u2009", ' '},
      {"\u202f", ' '},
      {"\uff0c", ','},
      {"\u2018", '\''},
      {"\u2019", '\''},
      {"\u201c", '"'},
      {"\u201d", '"'},
  }};
  std::string text(typed);
  for (const auto& [from, to] : lookalikes) {
    for (std::size_t at = 0; (at = text.find(from, at)) != npos;)
      text.replace(at, from.size(), 1, to);
  }
  text.erase(text.find_last_not_of(spaces) + 1);
  text.erase(0, text.find_first_not_of(spaces));
  if (text.size() >= 2 && text.front() == text.back() && only(text.substr(0, 1), "'\"`")) {
    return text.substr(1, text.size() - 2);
  }
  return text;
}

// A number or a list, with its key if it stands in a dict.
struct Item {
  std::optional<std::int64_t> number;
  std::vector<Item> items;
  std::optional<std::int64_t> key;
};

class Parser {
 public:
  Parser(std::string_view typed, std::string_view what) : what_(what) {
    const std::string text = plain(typed, what);
    for (std::size_t at = 0; (at = text.find_first_not_of(spaces, at)) != npos;) {
      const std::size_t end = std::max(text.find_first_of(" \t\r\n([{)]},:=", at), at + 1);
      add_word(text.substr(at, end - at));
      at = end;
    }
    if (tokens_.empty()) bad_input("the ", what, " is empty; write () for no values");
  }

  Item whole() {
    skip_keyword();
    return list("", 0);
  }

  // Reads "nn.ZeroPad2d(" if that comes first, and returns the layer's proper name.
  std::string layer_name() {
    const std::string word = last_name(peek());
    for (const LayerFamily& family : layer_families) {
      for (const char* suffix : {"1d", "2d", "3d"}) {
        std::string name = join(family.name, suffix);
        if (word != normalized_name(name)) continue;
        ++next_;
        expect("(");
        return name;
      }
    }
    return "";
  }

  Item layer_arguments(PadArgument& pad) {
    skip_keyword();
    Item padding = item(1);
    if (accept(",") && peek() != ")" && pad.layer.starts_with("Constant")) {
      skip_keyword();
      pad.fill = fill();
      accept(",");
    }
    expect(")");
    expect("");
    return padding;
  }

 private:
  // "1x3x8" is a list, and its x is a comma that something must follow.
  void add_word(const std::string& word) {
    if (!only(word, "0123456789+-xX")) return tokens_.push_back(word);
    for (std::size_t at = 0; at < word.size();) {
      const std::size_t end = std::max(word.find_first_of("xX", at), at + 1);
      const bool is_cross = only(word.substr(at, 1), "xX");
      tokens_.push_back(is_cross ? "x" : word.substr(at, end - at));
      at = is_cross ? at + 1 : end;
    }
  }

  static std::string last_name(std::string_view dotted) {
    return normalized_name(dotted.substr(dotted.rfind('.') + 1));
  }

  [[nodiscard]] std::string_view peek(std::size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() ? std::string_view(tokens_[next_ + ahead]) : "";
  }

  bool accept(std::string_view token) {
    if (peek() != token) return false;
    ++next_;
    return true;
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    if (peek().empty()) {
      bad_input("the ", what_, " ends after ", quoted(tokens_.back()), "; expected ", expected);
    }
    bad_input("cannot read ", quoted(peek()), " in the ", what_, "; expected ", expected);
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(token.empty() ? "nothing more" : quoted(token));
  }

  void skip_keyword() {
    for (const char* name : {"shape", "size", "pad", "pads", "padding", "pad_width", "value"}) {
      if (peek(1) == "=" && normalized_name(peek()) == name) next_ += 2;
    }
  }

  std::int64_t number() {
    std::string_view text = peek();
    const std::string_view digits = text.substr(text.starts_with('-') || text.starts_with('+'));
    if (digits.empty() || !only(digits, "0123456789")) refuse("a whole number");
    // "1,000" must not pass as (1, 0).
    if (digits.size() > 1 && digits[0] == '0') refuse("a number with no leading zero");
    if (text[0] == '+') text = digits;
    std::int64_t value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
      refuse("a number that fits in 64 bits");
    }
    ++next_;
    return value;
  }

  std::string fill() {
    const std::string text = normalized_name(peek());
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (text.empty() || end != text.c_str() + text.size()) refuse("a number");
    ++next_;
    if (value == 0) return "";
    const bool is_literal = only(text, "0123456789+-.e");
    return is_literal ? text : join("float(\"", text, "\")");
  }

  Item item(int depth) {
    if (depth > max_depth) refuse("fewer brackets");
    const std::string word = last_name(peek());
    if (peek(1) == "(" &&
        (word == "size" || word == "tensorshape" || word == "array" || word == "tensor")) {
      ++next_;
    }
    const std::size_t mark = peek().size() == 1 ? marks.find(peek()) : npos;
    if (mark >= 3) return {number(), {}, {}};
    ++next_;
    return list(marks.substr(mark + 3, 1), depth);
  }

  Item list(std::string_view close, int depth) {
    Item result;
    bool has_comma = false;
    while (!accept(close)) {
      if (peek().empty()) refuse(quoted(close));
      Item next = item(depth + 1);
      if (next.number && close == "}" && accept(":")) {
        const std::int64_t key = *next.number;
        next = item(depth + 1);
        next.key = key;
      }
      result.items.push_back(std::move(next));
      if (accept("x")) {
        if (peek() == close) refuse("a whole number");
      } else if (accept(",")) {
        has_comma = true;
      }
    }
    // As in Python, round brackets alone make no list.
    const bool only_groups = result.items.size() == 1 && (close.empty() || close == ")") &&
                             (!has_comma || (close.empty() && !result.items[0].number));
    return only_groups ? std::move(result.items[0]) : std::move(result);
  }

  std::string_view what_;
  std::vector<std::string> tokens_;
  std::size_t next_ = 0;
};

std::vector<std::int64_t> numbers_of(const Item& list, std::string_view what) {
  if (list.number) return {*list.number};
  std::vector<std::int64_t> numbers;
  for (const Item& item : list.items) {
    if (item.key) bad_input("cannot read ':' in the ", what, "; expected a whole number");
    if (!item.number) bad_input("the ", what, " has a bracket where a whole number belongs");
    numbers.push_back(*item.number);
  }
  return numbers;
}

void read_rows(const Item& list, PadArgument& pad) {
  const bool by_axis = list.items[0].key.has_value();
  pad.form = by_axis ? Form::by_axis : Form::rows;
  if (!by_axis) pad.columns = list.items[0].items.size();
  for (const Item& item : list.items) {
    std::vector<std::int64_t> row = numbers_of(item, "pad");
    if (by_axis && item.number) row.push_back(*item.number);
    if (row.empty() || row.size() != pad.columns || item.key.has_value() != by_axis ||
        (item.number && !by_axis)) {
      bad_input("the pad's rows must all be alike, such as ((1, 1), (2, 2)) or {0: (1, 2)}");
    }
    if (by_axis) pad.axes.push_back(*item.key);
    pad.values.insert(pad.values.end(), row.begin(), row.end());
  }
}

}  // namespace

std::string quoted(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 40);
  while (length < text.size() && (text[length] & 0xc0) == 0x80) ++length;  // Whole characters.
  std::string shown(text.substr(0, length));
  for (char& letter : shown) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') letter = '?';
  }
  return join("'", shown, length < text.size() ? "...'" : "'");
}

std::string read_name(std::string_view text, std::string_view what) {
  std::string name = normalized_name(plain(text, what));
  if (!only(name, "abcdefghijklmnopqrstuvwxyz0123456789_-.+:")) {
    bad_input("cannot read ", quoted(text), " as a ", what, "; expected one word");
  }
  return name;
}

}  // namespace ndpad::calculator

namespace ndpad {

Dims parse_dims(std::string_view text, std::string_view what) {
  const auto numbers = calculator::numbers_of(calculator::Parser(text, what).whole(), what);
  if (numbers.size() > max_rank) {
    calculator::bad_input("the ", what, " has ", numbers.size(), " axes; the most is ", max_rank);
  }
  return Dims(numbers);
}

PadArgument parse_pad(std::string_view text) {
  calculator::Parser parser(text, "pad");
  PadArgument pad;
  pad.layer = parser.layer_name();
  const calculator::Item item = pad.layer.empty() ? parser.whole() : parser.layer_arguments(pad);
  if (!item.items.empty() && (item.items[0].key || !item.items[0].number)) {
    calculator::read_rows(item, pad);
  } else {
    pad.form = item.number ? PadArgument::Form::number : PadArgument::Form::list;
    pad.values = calculator::numbers_of(item, "pad");
  }
  return pad;
}

}  // namespace ndpad
