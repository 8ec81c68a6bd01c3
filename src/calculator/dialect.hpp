// What the calculator needs to know of a framework. Each has a file in dialects/.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ndpad/explain.hpp"

namespace ndpad::calculator {

using Form = PadArgument::Form;
using AxisWidths = std::vector<Widths>;

// what() is the framework's error. `rule` is our sentence about what it would accept.
struct Rejection : std::runtime_error {
  Rejection(const std::string& error, const std::string& rule_broken)
      : std::runtime_error(error), rule(rule_broken) {}
  std::string rule;
};

struct Accepted {
  Dims shape;
  std::string undefined{};  // The rule that the call breaks unnoticed, if it does.
};

struct ModeName {
  std::string_view name;
  Mode mode;
};

struct Dialect {
  std::string_view name;
  std::string_view title;
  std::string_view imports;
  std::string_view order = "(before, after) for each axis, first axis first";
  std::span<const std::string_view>
      versions;                     // Those that the rules were checked on, oldest first.
  std::span<const ModeName> modes;  // Translations use a mode's first name.

  // These three throw a Rejection.
  AxisWidths (*read)(const Call&);
  PadArgument (*write)(const AxisWidths&, Mode);
  Accepted (*run)(const Call&);

  // The call in Python, on the expression `input`.
  std::string (*code)(const Call&, const std::string& input);

  bool takes_dict = false;
  bool has_slices = true;
  bool channels_last = false;  // A goal then leaves the last of three axes alone.
  std::string_view remark{};   // Goes with every translation.
  bool (*crops_first)(Mode) = nullptr;
  // Names an axis and its sides. Without it, they are "before" and "after".
  void (*label)(const Call&, std::size_t axis, AxisChange&) = nullptr;
  // Whether the call can only be written with a new first axis.
  bool (*needs_new_axis)(const AxisWidths&, Mode) = nullptr;
  // The shape that the framework takes an input for.
  Dims (*seen_shape)(const Call&) = nullptr;
  // Sizes at which the checks change their answer, other than those that follow from the widths.
  std::span<const std::int64_t> size_limits{};
};

std::span<const Dialect* const> dialects();

// One version's answer, with the rule that the call breaks, if any.
struct Outcome {
  Verdict verdict;
  std::string rule;
};
Outcome run(const Dialect& dialect, const Call& call);

// The input as the framework takes it, and the names of its sizes.
Dims seen_shape(const Dialect& dialect, const Call& call);
SizeNames seen_names(const Dialect& dialect, const Call& call);

// The widths of the seen shape's axes, unless they are malformed.
std::optional<AxisWidths> read_widths(const Dialect& dialect, const Call& call);

inline bool is_named(const SizeNames& names, std::size_t axis) {
  return axis < names.size() && !names[axis].empty();
}

// The rest of this file is for the dialects to use.

std::optional<Mode> find_mode(std::span<const ModeName> modes, std::string_view name);
const ModeName* first_name(std::span<const ModeName> modes, Mode mode);

// Throws `error` unless the call's mode is one of `modes`.
Mode known_mode(std::span<const ModeName> modes, const Call& call, const std::string& error);

// NumPy's broadcasting of a number, a pair or rows, and its dict by axis.
std::optional<AxisWidths> broadcast(const Call& call);
std::string broadcast_rule(const Call& call);
PadArgument write_rows(const AxisWidths& widths, Mode mode);

// The sizes of the pad, were it an array.
Dims shape_of(const PadArgument& pad);

// Wraps around on overflow, as PyTorch's does. run() reports that afterwards.
Dims summed(const Dims& shape, const AxisWidths& widths);
std::optional<std::int64_t> exact_sum(std::int64_t size, Widths widths);

// The cells that the negative widths leave, or -1 if they take more than there are.
std::int64_t kept(std::int64_t size, Widths widths);

// Leaves empty axes aside, as NumPy does.
bool count_overflows(const Dims& shape);

bool fits_32_bits(std::span<const std::int64_t> values);
void check_32_bit_sizes(const Dims& output);

constexpr std::int64_t widest(Widths widths) { return std::max(widths.before, widths.after); }
constexpr bool crops(Widths widths) { return widths.before < 0 || widths.after < 0; }
constexpr bool changes(Widths widths) { return widths.before != 0 || widths.after != 0; }
bool has_negative(const PadArgument& pad);
bool is_empty(const Dims& shape);

std::string listed(std::span<const std::int64_t> values, std::string_view separator = ", ");
std::string listed(const Dims& values, std::string_view separator = ", ");
std::string with_square_brackets(const PadArgument& pad);
std::string shape_text(const Dims& shape, const SizeNames& names);

// " + 2" or " - 2".
std::string term(std::int64_t value);

// A size's name with the sum of the widths, such as "H + 4".
std::string plus_widths(const std::string& size, Widths widths);

// function(input, pad, mode="...", fill_keyword=...)
std::string python_call(std::string_view function, const std::string& input, const std::string& pad,
                        std::string_view mode, std::string_view fill_keyword,
                        const std::string& fill);

std::string upper_case(std::string_view text);

inline constexpr const char* no_cropping_rule =
    "Widths cannot be negative; slice the array to crop.";
inline constexpr const char* too_big_rule = "An array holds fewer than 2^63 elements.";
inline constexpr const char* below_zero_rule = "Negative widths cannot take a size below 0.";
inline constexpr const char* only_32_bits_rule = "Widths and sizes must be less than 2^31.";
std::string empty_axis_rule(std::size_t axis);

}  // namespace ndpad::calculator
