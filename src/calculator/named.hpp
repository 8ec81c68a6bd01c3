// Shapes with named and unknown sizes. The rules take only numbers, so they are run on examples.
#pragma once

#include "calculator/dialect.hpp"

namespace ndpad::calculator {

// Puts numbers that are large beside the widths in the named places. An unnamed size gets a name
// for conditions and sums to use, such as "x.shape[2]".
void choose_example(const Dialect& dialect, Call& call);

// Such a name alone is shown as None again.
std::string shown_name(const std::string& name);

// Gives the verdicts and the translations of an example their names and conditions.
void generalize(const Dialect& dialect, Explanation& explanation);

// Takes the example's numbers out again.
void forget_example(Explanation& explanation);

}  // namespace ndpad::calculator
