// Repeated calls on PyTorch's tensors, with as little Python as there can be.
#include <string>

#include "bound_plan.hpp"
#include "call_key.hpp"
#include "exchange.hpp"
#include "module.hpp"

namespace ndpad::python {
namespace {

// Each of a tensor's properties takes longer to read through Python than a small pad does.
class Shortcuts {
 public:
  // Without the capsule, nothing is kept.
  Shortcuts(nb::handle exchange, nb::object threads, std::uintptr_t openmp)
      : api_(read_exchange(exchange)), threads_(std::move(threads)), openmp_(openmp) {}

  void keep(nb::handle tensor, nb::handle arguments, nb::object plan, nb::object shape,
            nb::object strides) {
    CallKey key;
    dltensor view;
    if (nb::cast<const BoundPlan&>(plan).plan.scratch_bytes() != 0 ||
        !describe(tensor, arguments, view, key))
      return;
    if (entries_.size() >= 1024) entries_.clear();
    entries_[std::string(key.bytes())] = {std::move(plan), std::move(shape), std::move(strides)};
  }

  // None if no such call is kept.
  nb::object run(nb::handle tensor, nb::handle arguments) const {
    CallKey key;
    dltensor input;
    if (!describe(tensor, arguments, input, key)) return nb::none();
    const auto found = entries_.find(key.bytes());
    if (found == entries_.end()) return nb::none();
    const Entry entry = found->second;  // Another thread may drop it from here on.

    const std::array<PyObject*, 3> call{tensor.ptr(), entry.shape.ptr(), entry.strides.ptr()};
    nb::object result =
        entry.shape.is_none()
            ? nb::borrow(tensor)
            : owned(PyObject_VectorcallMethod(allocate_.ptr(), call.data(), call.size(), nullptr));
    const std::uintptr_t output = address_of(api_->view_of(result));
    const BoundPlan& plan = *nb::inst_ptr<BoundPlan>(entry.plan);
    if (is_on_cpu(input)) {
      plan.run(address_of(input), output, 0, nb::cast<int>(threads_()), openmp_,
               !result.is(tensor));
    } else {
      plan.launch(address_of(input), output, 0, 0, input.device.device_id, api_->stream_of(input));
    }
    return result;
  }

 private:
  struct Entry {
    nb::object plan;
    nb::object shape;  // None for a plan that works in place.
    nb::object strides;
  };

  bool describe(nb::handle tensor, nb::handle arguments, dltensor& view, CallKey& key) const {
    if (api_ == nullptr) return false;
    if (api_->view(tensor.ptr(), &view) != 0) {
      PyErr_Clear();  // DLPack has no name for its dtype.
      return false;
    }
    const Py_ssize_t bytes = view.ndim * Py_ssize_t{sizeof(std::int64_t)};
    return key.append(&view.device, sizeof(view.device)) &&
           key.append(&view.ndim, sizeof(view.ndim)) &&
           key.append(&view.dtype, sizeof(view.dtype)) && key.append(view.shape, bytes) &&
           key.append(view.strides, bytes) && key.add(arguments.ptr());
  }

  const ExchangeApi* api_ = nullptr;
  nb::object threads_;
  std::uintptr_t openmp_;
  nb::object allocate_ = owned(PyUnicode_InternFromString("new_empty_strided"));
  ByCallKey<Entry> entries_;
};

}  // namespace

void define_shortcuts(nb::module_& module) {
  using namespace nb::literals;
  module.def(
      "call_key",
      [](nb::handle parts) {
        CallKey key;
        return key.add(parts.ptr()) ? nb::object(nb::bytes(key.bytes().data(), key.bytes().size()))
                                    : nb::none();
      },
      "parts"_a, nb::sig("def call_key(parts: object) -> bytes | None"));

  nb::class_<Shortcuts>(module, "Shortcuts")
      .def(nb::init<nb::handle, nb::object, std::uintptr_t>(), "exchange"_a.none(), "threads"_a,
           "openmp"_a)
      .def("keep", &Shortcuts::keep, "tensor"_a, "arguments"_a, "plan"_a, "shape"_a = nb::none(),
           "strides"_a = nb::none())
      .def("run", &Shortcuts::run,
           nb::sig("def run(self, tensor: object, arguments: object, /) -> typing.Any"));
}

}  // namespace ndpad::python
