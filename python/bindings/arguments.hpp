// From pad's Python arguments to a Spec.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "api/plan_cache.hpp"
#include "ndpad/spec.hpp"
#include "ndpad/view.hpp"
#include "python.hpp"
#include "rules/operation.hpp"

namespace ndpad::python {

// The arguments of pad that are not arrays, as they were written.
struct Arguments {
  nb::handle pad_width;
  nb::handle mode;
  nb::handle options;
  nb::handle order{};

  void add_to(PlanKey& key) const;
};

// Adds one argument as it was written. 0, 0.0, -0.0 and False all differ.
void add_argument(PlanKey& key, nb::handle value);

// The order "K".
nb::handle keep_order();

// Gets the `constant_values` or `end_values` item of a side whose mode uses it, and each item of
// `fill`, in order, with a side that only carries it.
using ValueReader = std::function<void(Side& side, nb::handle value)>;

// Whether a size is one that a compiler is tracing. `read_symbol` is None, or the function of that
// name in ndpad/_fronts/lookup.py, whose answer replaces the size.
inline bool becomes_symbol(nb::object& size, nb::handle read_symbol) {
  if (read_symbol.is_none() || PyLong_CheckExact(size.ptr())) return false;
  nb::object answer = read_symbol(size);
  if (answer.is_none()) return false;
  size = std::move(answer);
  return !PyLong_CheckExact(size.ptr());
}

// Keeps the widths that a compiler is tracing, which the Spec has as 1.
class Symbols {
 public:
  explicit Symbols(nb::handle read_symbol) : read_symbol_(read_symbol) {}

  // False for a width that is not a symbol.
  bool keep(const Side& side, nb::object& width) {
    if (!becomes_symbol(width, read_symbol_)) return false;
    kept_[&side] = width;
    return true;
  }

  // False too for a width that was given for all axes and then dropped from the channels.
  [[nodiscard]] bool has(const Side& side) const {
    return side.width != 0 && kept_.contains(&side);
  }

  [[nodiscard]] nb::object width(const Side& side) const {
    return has(side) ? kept_.at(&side) : nb::int_(side.width);
  }

 private:
  nb::handle read_symbol_;
  std::map<const Side*, nb::object> kept_;
};

// The keywords that read_spec() takes in `options`.
std::vector<std::string_view> option_names();

Spec read_spec(std::size_t rank, const Arguments& given, const ValueReader& read_value,
               Symbols* symbols = nullptr);

// Adds NumPy's "A": Fortran order for an array that has only that order, and C order otherwise.
Order read_order(nb::handle order, const Layout& layout);

// From the public function's name.
Operation read_operation(std::string_view name);

// The text of a str argument.
std::string_view read_name(nb::handle value, const char* argument);

}  // namespace ndpad::python
