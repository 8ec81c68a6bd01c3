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

// "H > 2 and W > 1"
std::string all_of(const Conditions& conditions);

// Such as "if W > 1". Empty for a shape of numbers, and for a call that never works.
std::string when_it_works(const Verdict& verdict);

bool versions_differ(const Explanation& explanation);

// The formulas of the axes that change.
std::vector<std::string> formulas(const Explanation& explanation);

// The code, or that there is none.
std::string summary(const Translation& translation);

// Its conditions and its note.
std::string remark(const Translation& translation);

}  // namespace ndpad::calculator
