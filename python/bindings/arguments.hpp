// From pad's Python arguments to a Spec.
#pragma once

#include <functional>
#include <map>

#include "api/plan_cache.hpp"
#include "ndpad/spec.hpp"
#include "ndpad/view.hpp"
#include "python.hpp"
#include "rules/operation.hpp"

namespace ndpad::python {

// Those of pad that are not arrays, as they were written.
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

// Keeps the widths that a compiler is tracing, which the Spec has as 1.
class Symbols {
 public:
  // `is_symbol` is a function, or None.
  explicit Symbols(nb::handle is_symbol) : is_symbol_(is_symbol) {}

  // False for a width that is not a symbol.
  bool keep(const Side& side, nb::handle width) {
    if (is_symbol_.is_none() || PyLong_CheckExact(width.ptr())) return false;
    if (!nb::cast<bool>(is_symbol_(width))) return false;
    kept_[&side] = nb::borrow(width);
    return true;
  }

  // The channels' axis loses the widths that were given for all axes.
  [[nodiscard]] bool has(const Side& side) const {
    return side.width != 0 && kept_.contains(&side);
  }

  [[nodiscard]] nb::object width(const Side& side) const {
    return has(side) ? kept_.at(&side) : nb::int_(side.width);
  }

 private:
  nb::handle is_symbol_;
  std::map<const Side*, nb::object> kept_;
};

Spec read_spec(std::size_t rank, const Arguments& given, const ValueReader& read_value,
               Symbols* symbols = nullptr);

// Adds NumPy's "A": Fortran order for an array that has only that order, and C order otherwise.
Order read_order(nb::handle order, const Layout& layout);

// From the public function's name.
Operation read_operation(std::string_view name);

// The text of a str argument.
std::string_view read_name(nb::handle value, const char* argument);

}  // namespace ndpad::python
