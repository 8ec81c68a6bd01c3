// PyTorch's dialect, for ndpad.torch.pad.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "described.hpp"
#include "module.hpp"
#include "rules/torch_dialect.hpp"

namespace ndpad::python {
namespace {

using Ranges = std::vector<std::pair<std::int64_t, std::int64_t>>;

// The start and length of what is kept of each axis, the width of each side, and the mode.
std::tuple<Ranges, Numbers, std::string_view> read_torch_pad(const Numbers& shape,
                                                             const Numbers& pad,
                                                             std::string_view mode,
                                                             bool has_value) {
  try {
    const torch::Meaning meaning = torch::interpret(Dims(shape), pad, mode, has_value);
    Ranges kept;
    Numbers widths;
    Mode rule = Mode::constant;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto& [before, after] = meaning.spec.axes[axis];
      kept.emplace_back(meaning.start[axis], meaning.shape[axis]);
      widths.insert(widths.end(), {before.width, after.width});
      rule = before.mode;
    }
    return {kept, widths, to_string(rule)};
  } catch (const torch::NotImplementedError& error) {
    PyErr_SetString(PyExc_NotImplementedError, error.what());
    nb::raise_python_error();
  }
}

}  // namespace

void define_torch_pad(nb::module_& module) {
  module.def("read_torch_pad", read_torch_pad, nb::arg("shape"), nb::arg("pad"), nb::arg("mode"),
             nb::arg("has_value"));
}

}  // namespace ndpad::python
