#include "recent_calls.hpp"

#include <array>
#include <optional>

#include "ndpad/runtime.hpp"

namespace ndpad::python {
namespace {

// Holding the arguments keeps their addresses from being reused.
struct Entry {
  nb::object pad_width;
  nb::object mode;
  nb::object order;
  Caller caller;
  std::string_view simd;
  Plan plan;
};

std::optional<Entry>& slot_for(const PlainCall& call) {
  // Never destroyed, since Python may be gone by then.
  static auto* const slots = new std::array<std::optional<Entry>, 16>;
  auto hash = reinterpret_cast<std::uintptr_t>(call.pad_width.ptr()) / 16;
  for (const std::int64_t size : call.layout.shape) hash = hash * 31 + size;
  return (*slots)[hash % slots->size()];
}

bool is_constant(PyObject* widths) {
  if (!PyTuple_CheckExact(widths)) return PyLong_CheckExact(widths);
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(widths); ++i) {
    if (!is_constant(PyTuple_GET_ITEM(widths, i))) return false;
  }
  return true;
}

}  // namespace

const Plan* find_recent(const PlainCall& call) {
  const std::optional<Entry>& entry = slot_for(call);
  const bool matches = entry && entry->pad_width.is(call.pad_width) && entry->mode.is(call.mode) &&
                       entry->order.is(call.order) && entry->caller == call.caller &&
                       entry->plan.input_layout() == call.layout && entry->simd == simd();
  return matches ? &entry->plan : nullptr;
}

void remember(const PlainCall& call, const Plan& plan) {
  if (!is_constant(call.pad_width.ptr()) || !PyUnicode_CheckExact(call.mode.ptr()) ||
      !PyUnicode_CheckExact(call.order.ptr())) {
    return;
  }
  slot_for(call) = {nb::borrow(call.pad_width),
                    nb::borrow(call.mode),
                    nb::borrow(call.order),
                    call.caller,
                    simd(),
                    plan};
}

}  // namespace ndpad::python
