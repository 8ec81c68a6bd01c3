// The words that the command and the page both show.
#pragma once

#include <string>
#include <vector>

#include "ndpad/explain.hpp"

namespace ndpad::calculator {

// Headings, then a row for each axis.
using Table = std::vector<std::vector<std::string>>;
Table axis_table(const Explanation& explanation);

// The shape or the error.
std::string summary(const Verdict& verdict);

bool versions_differ(const Explanation& explanation);

// The formulas of the axes that change.
std::vector<std::string> formulas(const Explanation& explanation);

// The code, or that there is none.
std::string summary(const Translation& translation);

}  // namespace ndpad::calculator
