// Finds out, by trying numbers, for which sizes a test holds. So no rule is stated a second time.
#pragma once

#include <functional>

#include "ndpad/explain.hpp"

namespace ndpad::calculator {

struct Unknown {
  std::string name;
  // In order, from 0. A test's answer may change only between two of them that are neighbours.
  std::vector<std::int64_t> samples;
  std::int64_t usual = 0;  // A sample that is large beside the widths.
  // The samples that may change what a test says of the other sizes, such as 0.
  std::vector<std::int64_t> special;
};

// It takes a size for each unknown.
using SizeTest = std::function<bool(const Dims&)>;

// Conditions that all hold exactly where `test` does, or nothing if it never holds.
std::optional<Conditions> find_conditions(const std::vector<Unknown>& unknowns,
                                          const SizeTest& test);

}  // namespace ndpad::calculator
