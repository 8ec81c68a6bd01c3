#include "arguments.hpp"

#include <array>
#include <bit>
#include <bitset>
#include <span>

#include "axis_options.hpp"
#include "per_side.hpp"
#include "plan/layout.hpp"
#include "rules/fail.hpp"
#include "rules/modes.hpp"

namespace ndpad::python {
namespace {

// Returns whether they are given by axis.
bool read_widths(nb::handle pad_width, Spec& spec, Symbols* symbols) {
  const auto read_width = [&](auto /*axis*/, Side& side, nb::handle value) {
    nb::object width = nb::borrow(value);
    side.width =
        symbols != nullptr && symbols->keep(side, width) ? 1 : read_integer(width, "pad_width");
  };
  const bool by_axis = PerSide("pad_width", pad_width, spec, read_width).read();
  // Widths for every axis reach no side of a 0-d array, but must still be integers.
  if (spec.axes.empty() && PyObject_Length(pad_width.ptr()) != 0) {
    PyErr_Clear();
    Spec one_axis({{0, 0}}, Mode::constant);
    read_widths(pad_width, one_axis, symbols);
  }
  return by_axis;
}

// A bare tuple of names could mean one for each side or one for each axis.
void check_name_or_dict(nb::handle argument, const char* name) {
  if (PyUnicode_Check(argument.ptr()) || PyDict_Check(argument.ptr())) return;
  fail(PyTuple_Check(argument.ptr()) || PyList_Check(argument.ptr()) ? Fault::value : Fault::type,
       name, " ", shown(argument), " must be a name or a dict by axis, such as {0: name} or, for ",
       "each side, {0: (name, name)}");
}

Widths widths_of(const AxisSpec& axis) { return {axis.before.width, axis.after.width}; }

void read_modes(nb::handle mode, Spec& spec) {
  check_name_or_dict(mode, "mode");
  if (PyUnicode_Check(mode.ptr())) {
    const std::string_view name = read_name(mode, "mode");
    const Mode parsed = parse_mode(name);
    for (AxisSpec& axis : spec.axes) {
      axis.before.mode = axis.after.mode =
          any_side(axis, crops) ? parse_mode(name, widths_of(axis)) : parsed;
    }
    return;
  }
  std::bitset<max_rank> named;
  for (AxisSpec& axis : spec.axes) axis.before.mode = axis.after.mode = Mode::empty;
  PerSide("mode", mode, spec, [&](std::size_t axis, Side& side, nb::handle value) {
    side.mode = parse_mode(read_name(value, "mode"), widths_of(spec.axes[axis]));
    named[axis] = true;
  }).read();
  for (std::size_t axis = 0; axis < spec.axes.size(); ++axis) {
    if (!named[axis] &&
        any_side(spec.axes[axis], [](const Side& side) { return side.width > 0; })) {
      fail(Fault::value, "axis ", axis, " is padded, but mode ", shown(mode), " does not name it");
    }
  }
}

void read_stat_length(Side& side, nb::handle value) {
  side.stat_length = value.is_none() ? whole_axis : read_integer(value, "stat_length");
}

void read_reflect_type(Side& side, nb::handle value) {
  side.mode = with_reflect_type(side.mode, read_name(value, "reflect_type"));
}

struct Option {
  std::string_view name;
  bool (*applies_to)(Mode);
  void (*read)(Side&, nb::handle);  // Null for the values that a ValueReader takes.
};

constexpr std::array<Option, 4> known_options{{
    {"constant_values", [](Mode mode) { return mode == Mode::constant; }, nullptr},
    {"end_values", [](Mode mode) { return mode == Mode::linear_ramp; }, nullptr},
    {"stat_length", is_statistic, read_stat_length},
    {"reflect_type", [](Mode mode) { return mode == Mode::reflect || mode == Mode::symmetric; },
     read_reflect_type},
}};

const Option& find_option(nb::handle keyword) {
  const std::string_view name = read_name(keyword, "a keyword");
  for (const Option& option : known_options) {
    if (option.name == name) return option;
  }
  std::string known;
  for (const std::string_view each : option_names()) known += join(known.empty() ? "" : ", ", each);
  fail(Fault::type, "unknown keyword ", shown(keyword), "; the options are ", known);
}

void add_tagged(PlanKey& key, char tag, std::uint64_t small) { key.add(small << 8 | tag); }

}  // namespace

std::vector<std::string_view> option_names() {
  std::vector<std::string_view> names;
  names.reserve(known_options.size() + axis_keywords.size());
  for (const Option& option : known_options) names.push_back(option.name);
  for (const auto& [name, slot] : axis_keywords) names.push_back(name);
  return names;
}

void add_argument(PlanKey& key, nb::handle value) {
  PyObject* raw = value.ptr();
  if (!key.is_whole()) return;  // This also ends a list that holds itself.
  if (PyLong_CheckExact(raw)) {
    int overflow = 0;
    const std::int64_t number = PyLong_AsLongLongAndOverflow(raw, &overflow);
    if (overflow != 0 || number != static_cast<std::int64_t>(number * 256ULL) / 256) {
      return key.give_up();
    }
    add_tagged(key, 'i', number);
  } else if (PyTuple_Check(raw) || PyList_CheckExact(raw)) {
    add_tagged(key, '(', Py_SIZE(raw));
    for (PyObject* item : std::span(PySequence_Fast_ITEMS(raw), Py_SIZE(raw))) {
      add_argument(key, item);
    }
  } else if (PyUnicode_CheckExact(raw) && PyUnicode_IS_ASCII(raw)) {
    add_tagged(key, 's', 0);
    key.add({static_cast<const char*>(PyUnicode_DATA(raw)),
             static_cast<std::size_t>(PyUnicode_GET_LENGTH(raw))});
  } else if (PyDict_CheckExact(raw)) {
    add_tagged(key, '{', PyDict_GET_SIZE(raw));
    if (PyDict_GET_SIZE(raw) == 0) return;
    PyObject* name = nullptr;
    PyObject* item = nullptr;
    for (Py_ssize_t at = 0; PyDict_Next(raw, &at, &name, &item) != 0;) {
      add_argument(key, name);
      add_argument(key, item);
    }
  } else if (raw == Py_None || PyBool_Check(raw)) {
    add_tagged(key, raw == Py_None ? 'n' : 'b', raw == Py_True ? 1 : 0);
  } else if (PyFloat_CheckExact(raw)) {
    add_tagged(key, 'f', 0);
    key.add(std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(raw)));
  } else {
    key.give_up();
  }
}

void Arguments::add_to(PlanKey& key) const {
  for (const nb::handle argument : {pad_width, mode, options, order}) add_argument(key, argument);
}

nb::handle keep_order() {
  static PyObject* const order = PyUnicode_InternFromString("K");
  return order;
}

std::string_view read_name(nb::handle value, const char* argument) {
  if (!PyUnicode_Check(value.ptr()))
    fail(Fault::type, argument, " ", shown(value), " is not a str");
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (text == nullptr) nb::raise_python_error();
  return {text, static_cast<std::size_t>(size)};
}

Order read_order(nb::handle order, const Layout& layout) {
  const std::string_view given = read_name(order, "order");
  if (given == "K") return Order::keep;
  const std::string name = normalized_name(given);
  if (name == "a") {
    const auto has = [&](Order order) { return is_dense(layout, result_axes(layout, order)); };
    return has(Order::fortran) && !has(Order::c) ? Order::fortran : Order::c;
  }
  if (name == "k") return Order::keep;
  if (name == "c") return Order::c;
  if (name == "f") return Order::fortran;
  fail(Fault::value, "order ", shown(order), " must be 'K', 'C', 'F' or 'A'");
}

Operation read_operation(std::string_view name) {
  for (const Operation operation :
       {Operation::pad, Operation::adjoint, Operation::vjp, Operation::halo}) {
    if (to_string(operation) == name) return operation;
  }
  fail(Fault::value, "unknown operation '", name, "'");
}

Spec read_spec(std::size_t rank, const Arguments& given, const ValueReader& read_value,
               Symbols* symbols) {
  const auto [pad_width, mode, options, order] = given;
  if (rank > max_rank) fail(Fault::value, "an array can have at most 64 axes, not ", rank);
  Spec spec;
  spec.axes.reserve(rank);
  // resize() would zero each axis first, with a string instruction that is slow to start.
  for (std::size_t axis = 0; axis < rank; ++axis) spec.axes.emplace_back(AxisSpec{});
  const bool by_axis = read_widths(pad_width, spec, symbols);
  AxisOptions whole;
  for (const auto [keyword, argument] : nb::borrow<nb::dict>(options))
    whole.take(keyword, argument);
  if (whole.fill) read_fill(whole, options, spec, read_value);
  std::optional<std::size_t> channels;
  if (whole.channel_axis) channels = read_axis("channel_axis", whole.channel_axis, rank);
  // Widths for all axes leave out the channels.
  if (channels && !by_axis) spec.axes[*channels] = {};
  read_modes(mode, spec);
  if (spec.fill && !any_side(spec, [](const Side& side) { return side.mode == Mode::constant; })) {
    fail(Fault::value, "fill does not apply to mode ", shown(mode));
  }
  if (whole.interior) read_interior(whole.interior, channels, spec);
  if (channels && !spec.fill) check_channels_kept(*channels, spec, symbols);
  if (whole.lon_axis) read_lon_axis(whole.lon_axis, pad_width, mode, spec);

  for (const auto [keyword, argument] : nb::borrow<nb::dict>(options)) {
    if (whole.take(keyword, argument)) continue;
    const Option& option = find_option(keyword);
    if (rank > 0 &&
        !any_side(spec, [&](const Side& side) { return option.applies_to(side.mode); })) {
      fail(Fault::value, option.name, " does not apply to mode ", shown(mode));
    }
    if (option.read == read_reflect_type) check_name_or_dict(argument, "reflect_type");
    PerSide(option.name.data(), argument, spec, [&](auto /*axis*/, Side& side, nb::handle value) {
      if (!option.applies_to(side.mode)) return;
      if (option.read != nullptr) return option.read(side, value);
      read_value(side, value);
    }).read();
  }
  return spec;
}

}  // namespace ndpad::python
