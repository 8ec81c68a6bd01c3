// The arguments of windows and add_windows that are not arrays.
#pragma once

#include <functional>

#include "arguments.hpp"
#include "ndpad/windows.hpp"

namespace ndpad::python {

// Reads what the user wrote, once window_axes() has settled the axes. `read_spec` parses the modes
// and options as those of a pad.
Windowing read_windowing(nb::handle size, nb::handle axes, nb::handle batch_axis, nb::handle mode,
                         nb::handle options,
                         const std::function<Spec(const Arguments&)>& read_spec);

}  // namespace ndpad::python
