// The parts of ndpad._core. Each is in the file of its name.
#pragma once

#include "python.hpp"

namespace ndpad::python {

void define_pad(nb::module_& module);
void define_gradients(nb::module_& module);
void define_plans(nb::module_& module);
void define_shortcuts(nb::module_& module);
void define_axes(nb::module_& module);
void define_items(nb::module_& module);
void define_batches(nb::module_& module);
void define_sequences(nb::module_& module);
void define_blocks(nb::module_& module);
void define_halo(nb::module_& module);
void define_targets(nb::module_& module);
void define_torch_pad(nb::module_& module);
void define_explain(nb::module_& module);
void define_xla(nb::module_& module);

}  // namespace ndpad::python
