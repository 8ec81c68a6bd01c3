// PyTorch's dialect, for ndpad.torch.pad.
#pragma once

#include "python.hpp"

namespace ndpad::python {

void define_torch_pad(nb::module_& module);

}  // namespace ndpad::python
