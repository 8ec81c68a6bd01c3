#include "rules_text.hpp"

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

#include "rules/fail.hpp"
#include "rules/modes.hpp"
#include "rules/shape.hpp"

namespace ndpad::python {
namespace {

constexpr std::string_view odd_suffix = "_odd";

std::string write_value(const Scalar& value) {
  std::string text;
  for (const std::byte byte : std::span(value.bytes(), value.dtype().size)) {
    for (const int shift : {4, 0})
      text += "0123456789abcdef"[std::to_integer<int>(byte >> shift) & 15];
  }
  return text;
}

std::string write_side(const Side& side) {
  const std::string name = join(side.mode, is_odd(side.mode) ? odd_suffix : "");
  if (side.value != Scalar()) return join(name, "=", write_value(side.value));
  return side.stat_length == whole_axis ? name : join(name, "/", side.stat_length);
}

std::string write_marks(const Spec& spec, std::size_t axis) {
  std::string text = spec.lon_axis == axis ? "@lon" : "";
  if (interior_of(spec, axis) != 0) text += join("@gap", interior_of(spec, axis));
  if (spec.fill && spec.fill->axis == axis) {
    text += "@fill=";
    for (const Scalar& value : spec.fill->values) text += write_value(value);
  }
  if (spec.negate && spec.negate->axis.value_or(0) == axis) {
    text += "@negate";
    const char* separator = "=";
    for (const std::int64_t channel : spec.negate->channels) {
      text += join(std::exchange(separator, ","), channel);
    }
  }
  return text;
}

[[noreturn]] void refuse(std::string_view text) {
  fail(Fault::value, "'", text, "' is not a rule for each side of each axis");
}

template <class Number>
Number read_digits(std::string_view digits, int base) {
  Number number{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number, base);
  if (error != std::errc{} || stop != end) refuse(digits);
  return number;
}

Scalar read_value(std::string_view digits, DType dtype) {
  if (std::ssize(digits) != 2 * dtype.size) refuse(digits);
  std::vector<std::uint8_t> bytes;
  for (std::size_t i = 0; i < digits.size(); i += 2) {
    bytes.push_back(read_digits<std::uint8_t>(digits.substr(i, 2), 16));
  }
  return {dtype, bytes.data()};
}

void read_mark(std::string_view mark, std::size_t axis, DType dtype, Spec& spec) {
  if (mark == "lon") {
    spec.lon_axis = axis;
  } else if (mark.starts_with("gap")) {
    spec.interior.resize(spec.axes.size());
    spec.interior[axis] = read_digits<std::int64_t>(mark.substr(3), 10);
  } else if (mark.starts_with("fill=")) {
    spec.fill = {axis, {}};
    const auto digits = static_cast<std::size_t>(2 * std::max<std::int64_t>(dtype.size, 1));
    for (std::size_t at = 5; at < mark.size(); at += digits) {
      spec.fill->values.push_back(read_value(mark.substr(at, digits), dtype));
    }
  } else if (mark == "negate") {
    spec.negate.emplace();
  } else if (mark.starts_with("negate=")) {
    spec.negate = {axis};
    for (std::size_t at = 7, end = 0; at <= mark.size(); at = end + 1) {
      end = std::min(mark.find(',', at), mark.size());
      spec.negate->channels.push_back(read_digits<std::int64_t>(mark.substr(at, end - at), 10));
    }
  } else {
    refuse(mark);
  }
}

void read_side(std::string_view word, DType dtype, Side& side, RampPrecision& precision) {
  const std::size_t mark = std::min(word.find_first_of("=/"), word.size());
  std::string_view name = word.substr(0, mark);
  const bool odd = name.ends_with(odd_suffix);
  side.mode = parse_mode(name.substr(0, name.size() - (odd ? odd_suffix.size() : 0)));
  if (odd) side.mode = with_reflect_type(side.mode, "odd");
  if (mark == word.size()) return;
  const std::string_view digits = word.substr(mark + 1);
  if (word[mark] == '/') {
    side.stat_length = read_digits<std::int64_t>(digits, 10);
    return;
  }
  if (side.mode == Mode::linear_ramp) {
    const DType wide = ramp_dtype(dtype, RampPrecision::wide);
    if (std::ssize(digits) != 2 * wide.size) precision = RampPrecision::own;
    dtype = ramp_dtype(dtype, precision);
  }
  side.value = read_value(digits, dtype);
}

}  // namespace

std::string write_rules(const Spec& spec) {
  std::string text;
  for (std::size_t axis = 0; axis < spec.axes.size(); ++axis) {
    const auto& [before, after] = spec.axes[axis];
    text += join(text.empty() ? "" : " ", write_side(before), write_marks(spec, axis), " ",
                 write_side(after));
  }
  return text;
}

Spec read_rules(std::string_view text, DType dtype) {
  const std::size_t words = text.empty() ? 0 : std::ranges::count(text, ' ') + 1;
  if (words % 2 != 0 || words > 2 * max_rank) refuse(text);
  Spec spec;
  spec.axes.resize(words / 2);
  for (std::size_t i = 0; i < words; ++i) {
    Side& side = i % 2 == 0 ? spec.axes[i / 2].before : spec.axes[i / 2].after;
    std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    for (std::size_t at = word.rfind('@'); at != std::string_view::npos; at = word.rfind('@')) {
      read_mark(word.substr(at + 1), i / 2, dtype, spec);
      word = word.substr(0, at);
    }
    read_side(word, dtype, side, spec.ramp_precision);
  }
  return spec;
}

}  // namespace ndpad::python
