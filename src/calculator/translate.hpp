// From an intent to a call that gives the same values.
#pragma once

#include "calculator/dialect.hpp"

namespace ndpad::calculator {

// Whether cropping before padding gives other values than cropping afterwards.
bool crop_order_matters(const Intent& intent);

// A warning where a framework's name for a mode means something else in NumPy. Otherwise empty.
std::string false_friend(const Dialect& dialect, std::string_view name, Mode mode);

Translation translate(const Intent& intent, const std::string& fill, const Dialect& dialect,
                      std::string_view version);

}  // namespace ndpad::calculator
