// The goals of ndpad.widths_for, ndpad.pad_to and ndpad.stack, and the slice of ndpad.unpad.
#include <nanobind/stl/string_view.h>

#include "arguments.hpp"
#include "by_axis.hpp"
#include "items.hpp"
#include "module.hpp"
#include "rules/body.hpp"
#include "rules/goal.hpp"
#include "rules/modes.hpp"

namespace ndpad::python {
namespace {

// A size for each axis. Those that a compiler is tracing are 1 in `numbers`.
class Sizes {
 public:
  // Missing values, None and -1 become `usual`, if that is given.
  Sizes(const char* name, Values given, std::int64_t least, std::optional<std::int64_t> usual,
        nb::handle read_symbol)
      : symbols_(std::move(given)) {
    for (nb::object& value : symbols_) {
      const bool is_missing = usual && (!value || value.is_none());
      const bool is_traced = !is_missing && becomes_symbol(value, read_symbol);
      const std::int64_t number = is_missing ? -1 : is_traced ? 1 : read_integer(value, name);
      const bool is_usual = usual && number == -1;
      if (number < least && !is_usual) {
        fail(Fault::value, name, " has ", number, ", but must be at least ", least);
      }
      numbers.push_back(is_usual ? *usual : number);
      is_given[numbers.size() - 1] = !is_usual;
      has_symbols |= is_traced;
      if (!is_traced) value.reset();
    }
  }

  [[nodiscard]] bool is(std::size_t axis, std::int64_t number) const {
    return !symbols_[axis] && numbers[axis] == number;
  }

  [[nodiscard]] nb::list list() const {
    nb::list all;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      all.append(symbols_[i] ? symbols_[i] : nb::int_(numbers[i]));
    }
    return all;
  }

  Dims numbers;
  std::bitset<max_rank> is_given;
  bool has_symbols = false;

 private:
  Values symbols_;
};

std::vector<Align> read_aligns(const Values& names) {
  std::vector<Align> aligns(names.size(), Align::start);
  for (std::size_t axis = 0; axis < names.size(); ++axis) {
    const nb::handle name = names[axis];
    if (!name || name.is_none()) continue;
    if (!PyUnicode_Check(name.ptr())) {
      fail(Fault::type, "align ", shown(name), " must be 'start', 'center' or 'end'");
    }
    aligns[axis] = parse_align(read_name(name, "align"));
  }
  return aligns;
}

nb::list align_names(const std::vector<Align>& aligns) {
  nb::list names;
  for (const Align align : aligns) {
    names.append(align == Align::start ? "start" : align == Align::end ? "end" : "center");
  }
  return names;
}

Sizes read_shape(nb::handle shape, nb::handle read_symbol) {
  if (!PyTuple_Check(shape.ptr()) && nb::hasattr(shape, "shape")) {
    const std::string dtype = nb::str(shape.attr("dtype")).c_str();
    if (nb::len(nb::object(shape.attr("shape"))) > 1 || dtype.find("int") == std::string::npos) {
      fail(Fault::type, "takes a shape, but got an array; pass its .shape");
    }
  }
  return {"the shape", listed(shape), 0, std::nullopt, read_symbol};
}

std::optional<Dims> read_axes(nb::handle given, std::size_t rank) {
  if (given.is_none()) return std::nullopt;
  Dims axes;
  for (const nb::object& each : listed(given)) {
    const auto axis =
        static_cast<std::int64_t>(read_axis("axis", nb::int_(read_integer(each, "axis")), rank));
    if (std::ranges::count(axes, axis) != 0) fail(Fault::value, "axis names axis ", axis, " twice");
    axes.push_back(axis);
  }
  return axes;
}

// The arguments of widths_for after the shape, in its order.
struct GoalArguments {
  explicit GoalArguments(const nb::tuple& all)
      : stride(all[3]), dilation(all[4]), axis(all[5]), align(all[6]), crop(nb::bool_(all[7])) {
    constexpr std::array kinds{"target", "multiple", "same"};
    int count = 0;
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      if (all[i].is_none()) continue;
      kind = kinds.at(i);
      values = all[i];
      ++count;
    }
    if (count != 1) fail(Fault::type, "give exactly one goal: a target shape, multiple, or same");
    if (crop && kind != "target") {
      fail(Fault::value, "crop goes only with a target shape; ", kind, " never makes it smaller");
    }
  }

  std::string_view kind;
  nb::handle values, stride, dilation, axis, align;
  bool crop;
};

// A goal with a value for every axis.
struct ParsedGoal {
  ParsedGoal(nb::handle given_shape, const GoalArguments& arguments, nb::handle read_symbol)
      : given(arguments),
        shape(read_shape(given_shape, read_symbol)),
        axes(read_axes(given.axis, rank())),
        values(given.kind.data(), by_axis(given.kind.data(), given.values, rank(), axes),
               given.kind == "target" ? -1 : 1, given.kind == "target" ? -1 : 1, read_symbol),
        stride("stride", beside_values("stride", given.stride), 1, 1, read_symbol),
        dilation("dilation", beside_values("dilation", given.dilation), 1, 1, read_symbol),
        aligns(read_aligns(beside_values("align", given.align))) {
    const bool is_same = given.kind == "same";
    if (is_same && !axes && rank() > 1 && !is_listed(given.values) && !is_mapping(given.values)) {
      const std::string size = shown(given.values);
      fail(Fault::value, "same=", size,
           " could mean the last axis or several; give a size for each, ", "such as (", size, ", ",
           size, "), or name the axes with axis");
    }
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (!(is_same && values.is_given[axis]) && !(stride.is(axis, 1) && dilation.is(axis, 1))) {
        fail(Fault::value, "a stride or a dilation goes only with a kernel's size in same");
      }
      if (!is_same) continue;
      if (aligns[axis] == Align::end) fail(Fault::value, "'same' padding is always centred");
      aligns[axis] = Align::center;
    }
  }

  [[nodiscard]] std::size_t rank() const { return shape.numbers.size(); }

  // One value goes to each axis that the goal has a value for.
  [[nodiscard]] Values beside_values(const char* name, nb::handle argument) const {
    if (is_mapping(argument)) return by_axis(name, argument, rank());
    const bool is_one = !is_listed(argument) || nb::len(argument) == 1;
    const nb::object one = !is_one               ? nb::object()
                           : is_listed(argument) ? listed(argument)[0]
                                                 : nb::borrow(argument);
    Values found = is_one ? Values(rank()) : by_axis(name, argument, rank(), axes);
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (!values.is_given[axis] || found[axis]) continue;
      if (!is_one) {
        fail(Fault::value, name, " ", shown(argument), " needs one value, or one for each of ",
             given.kind);
      }
      found[axis] = one;
    }
    return found;
  }

  const GoalArguments& given;
  Sizes shape;
  std::optional<Dims> axes;
  Sizes values;
  Sizes stride;
  Sizes dilation;
  std::vector<Align> aligns;
};

// None if a size is a symbol.
nb::object solve_widths(nb::handle shape, const nb::tuple& arguments, nb::handle read_symbol) {
  const GoalArguments given(arguments);
  const ParsedGoal parsed(shape, given, read_symbol);
  for (const Sizes* sizes : {&parsed.shape, &parsed.values, &parsed.stride, &parsed.dilation}) {
    if (sizes->has_symbols) return nb::none();
  }
  Goal goal;
  goal.crop = given.crop;
  (given.kind == "same"       ? goal.same
   : given.kind == "multiple" ? goal.multiple
                              : goal.target)
      .emplace(parsed.values.numbers);
  if (goal.same) {
    goal.stride = parsed.stride.numbers;
    goal.dilation = parsed.dilation.numbers;
  }
  nb::object pairs = owned(PyTuple_New(static_cast<Py_ssize_t>(parsed.rank())));
  Py_ssize_t axis = 0;
  for (const auto [before, after] : reach_goal(parsed.shape.numbers, goal)) {
    const Widths widths = aligned(before + after, parsed.aligns[axis]);
    PyTuple_SET_ITEM(pairs.ptr(), axis++,
                     nb::make_tuple(widths.before, widths.after).release().ptr());
  }
  return pairs;
}

// The fields of Goal in ndpad/_calls/goals.py.
nb::tuple read_goal(nb::handle shape, const nb::tuple& arguments, nb::handle read_symbol) {
  const GoalArguments given(arguments);
  const ParsedGoal goal(shape, given, read_symbol);
  return nb::make_tuple(goal.shape.list(), given.kind, goal.values.list(), goal.stride.list(),
                        goal.dilation.list(), align_names(goal.aligns), given.crop);
}

struct ParsedStacking {
  ParsedStacking(std::size_t rank, nb::handle given_axis, nb::handle given_shape,
                 nb::handle given_multiple, nb::handle align, nb::handle read_symbol)
      : shape("shape", for_items("shape", given_shape, rank), -1, -1, read_symbol),
        multiple("multiple", for_items("multiple", given_multiple, rank), 1, 1, read_symbol),
        aligns(read_aligns(PyUnicode_Check(align.ptr()) ? Values(rank, nb::borrow(align))
                                                        : for_items("align", align, rank))) {
    const std::int64_t index = read_integer(given_axis, "axis");
    const auto count = static_cast<std::int64_t>(rank) + 1;
    if (index < -count || index >= count) {
      fail(Fault::value, "got axis ", index, ", but there are ", count, " axes");
    }
    axis = static_cast<std::size_t>((index + count) % count);
  }

  static Values for_items(const char* name, nb::handle argument, std::size_t rank) {
    return argument.is_none() ? Values(rank) : by_axis(name, argument, rank);
  }

  Sizes shape;
  Sizes multiple;
  std::vector<Align> aligns;
  std::size_t axis;
};

nb::tuple read_stack_goal(std::size_t rank, nb::handle axis, nb::handle shape, nb::handle multiple,
                          nb::handle align, nb::handle read_symbol) {
  const ParsedStacking parsed(rank, axis, shape, multiple, align, read_symbol);
  return nb::make_tuple(parsed.axis, parsed.shape.list(), parsed.multiple.list(),
                        align_names(parsed.aligns));
}

// Returns an index of slices, or if there are symbols a list of (before, after, interior) by axis.
nb::object read_cuts(nb::handle given_shape, nb::handle pad_width, nb::handle interior,
                     nb::handle channel_axis, nb::handle read_symbol) {
  return in_name_of("unpad", [&] {
    // Symbols and Dask's unknown sizes are -1.
    Dims shape;
    for (const nb::handle size : given_shape) {
      const bool is_known = PyLong_Check(size.ptr()) || PyArray_IsScalar(size.ptr(), Integer);
      shape.push_back(is_known ? read_integer(size, "the shape") : -1);
    }
    const nb::dict options;
    if (!interior.is_none()) options["interior"] = interior;
    if (!channel_axis.is_none()) {
      // With a fill, even an empty one, widths that are for all axes leave out the channels.
      options["channel_axis"] = channel_axis;
      options["fill"] = nb::tuple();
    }
    static PyObject* const constant = PyUnicode_InternFromString("constant");
    Symbols symbols(read_symbol);
    Spec spec = read_spec(shape.size(), {pad_width, constant, options}, {}, &symbols);
    spec.fill.reset();
    const bool are_known = !any_side(spec, [&](const Side& side) { return symbols.has(side); });
    nb::list cuts;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      auto& [before, after] = spec.axes[axis];
      const std::int64_t gap = interior_of(spec, axis);
      if (are_known) {
        const auto or_none = [](bool is_needed, std::uint64_t number) {
          return is_needed ? nb::cast(static_cast<std::int64_t>(number)) : nb::object(nb::none());
        };
        cuts.append(nb::slice(or_none(before.width != 0, before.width),
                              or_none(after.width != 0, 0ULL - after.width),
                              or_none(gap != 0, std::min(gap, INT64_MAX - 1) + 1)));
      } else {
        cuts.append(nb::make_tuple(symbols.width(before), symbols.width(after), gap));
      }
      if (shape[axis] >= 0 && !symbols.has(before) && !symbols.has(after)) continue;
      // The size or a width is unknown, so check an axis that fails only for a negative width.
      shape[axis] = 1;
      for (Side* side : {&before, &after}) side->width = std::min<std::int64_t>(side->width, 0);
    }
    body_shape(shape, spec);
    if (shape.empty()) cuts.append(nb::ellipsis());  // An empty index would give a scalar.
    return are_known ? nb::object(nb::tuple(cuts)) : nb::object(cuts);
  });
}

}  // namespace

Stacking read_stacking(std::size_t rank, nb::handle axis, nb::handle shape, nb::handle multiple,
                       nb::handle align, bool crop) {
  ParsedStacking parsed(rank, axis, shape, multiple, align, nb::none());
  return {parsed.shape.numbers, parsed.multiple.numbers, std::move(parsed.aligns), crop,
          parsed.axis};
}

void define_targets(nb::module_& module) {
#define OF_GOAL "(shape: object, arguments: tuple[typing.Any, ...], read_symbol: object, /) -> "
  define(module, "solve_widths", solve_widths,
         "def solve_widths" OF_GOAL "tuple[tuple[int, int], ...] | None");
  define(module, "read_goal", read_goal, "def read_goal" OF_GOAL "tuple[typing.Any, ...]");
  define(module, "read_stack_goal", read_stack_goal,
         "def read_stack_goal(rank: int, axis: object, shape: object, multiple: object, align: "
         "object, read_symbol: object, /) -> tuple[int, list[typing.Any], list[typing.Any], "
         "list[str]]");
  define(module, "read_cuts", read_cuts,
         "def read_cuts(shape: object, pad_width: object, interior: object, channel_axis: object, "
         "read_symbol: object, /) -> tuple[typing.Any, ...] | list[tuple[typing.Any, typing.Any, "
         "int]]");
}

}  // namespace ndpad::python
