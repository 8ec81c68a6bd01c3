#include "api/windows.hpp"

#include "cpu/aliases.hpp"
#include "cpu/windows/windows.hpp"
#include "cuda/probe.hpp"
#include "cuda/windows.hpp"
#include "plan/layout.hpp"
#include "rules/fail.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

using Where = std::optional<cuda::Stream>;

// WindowBuffers serves both directions, so it cannot say which array is only read.
std::byte* bytes_at(const void* data) { return static_cast<std::byte*>(const_cast<void*>(data)); }

void check_apart(const char* name, const ConstView& read, const ConstView& target) {
  extent_of(read.layout);
  check_pointer(read.data, read.layout);
  try {
    check_memory(read.data, read.layout, target.data, target.layout);
  } catch (const Error&) {
    fail(Fault::value, "target may overlap ", name, "; pass separate memory");
  }
}

void cut_into(const ConstView& array, const ConstView& starts, const Windowing& windowing,
              const View& output, Where stream) {
  in_name_of("windows", [&] {
    const WindowCall call(array, starts, windowing);
    call.check(output);
    if (!stream && cpu::hides_alias_check(output.layout)) {
      cpu::Aliases(output.data, output.layout).check(array.data, array.layout);
    }
    call.cut(output, stream);
  });
}

void add_into(const ConstView& target, const ConstView& values, const ConstView& starts,
              const Windowing& windowing, const std::optional<ConstView>& weights, Where stream) {
  in_name_of("add_windows", [&] {
    const WindowCall call(target, starts, windowing);
    if (!stream && cpu::hides_alias_check(values.layout)) {
      cpu::Aliases(target.data, target.layout).check(values.data, values.layout);
    }
    call.add(values, weights ? &*weights : nullptr, stream);
  });
}

}  // namespace

WindowCall::WindowCall(const ConstView& array, const ConstView& starts, const Windowing& windowing)
    : array_(array), starts_(starts), cuts_([&] {
        check_start_type(starts.layout.dtype);
        for (const ConstView* view : {&array, &starts}) {
          extent_of(view->layout);
          check_pointer(view->data, view->layout);
        }
        return Cuts(array.layout.shape, starts.layout.shape, windowing);
      }()) {}

Layout WindowCall::layout() const {
  Dims axes;
  while (axes.size() < cuts_.leading) axes.push_back(std::ssize(axes));
  for (const std::size_t axis : axes_in_memory_order(array_.layout)) {
    if (axis != cuts_.batch_axis)
      axes.push_back(static_cast<std::int64_t>(cuts_.result_axis(axis)));
  }
  return dense_layout(array_.layout.dtype, cuts_.shape, axes);
}

void WindowCall::check(const View& output) const {
  check_output(output.layout, array_.layout.dtype, cuts_.shape);
  for (const ConstView* read : {&array_, &starts_}) {
    check_memory(read->data, read->layout, output.data, output.layout);
  }
}

void WindowCall::cut(const View& output, Where stream) const {
  check_dtype(array_.layout.dtype, cuts_.spec);
  const WindowPlan plan = WindowPlan::cut(cuts_, array_.layout, starts_.layout, output.layout);
  const WindowBuffers buffers{bytes_at(array_.data), bytes_at(output.data), bytes_at(starts_.data)};
  if (!stream) return cpu::cut_windows(plan, buffers);
  if (cuda::built()) cuda::check_usable("windows", stream->device);
  cuda::cut_windows(plan, buffers, *stream);
}

Array WindowCall::cut_into_new() const {
  Array result(layout());
  cut(result.view());
  return result;
}

void WindowCall::add(const ConstView& values, const ConstView* weights, Where stream) const {
  const Layout* weight_layout = weights == nullptr ? nullptr : &weights->layout;
  check_addends(cuts_, array_.layout.dtype, values.layout, weight_layout);
  check_separate_elements("target", array_.layout);
  check_apart("values", values, array_);
  check_apart("starts", starts_, array_);
  if (weights != nullptr) check_apart("weights", *weights, array_);
  const WindowPlan plan =
      WindowPlan::adjoint(cuts_, array_.layout, starts_.layout, values.layout, weight_layout);
  const WindowBuffers buffers{bytes_at(array_.data), bytes_at(values.data), bytes_at(starts_.data),
                              weights == nullptr ? nullptr : bytes_at(weights->data)};
  if (!stream) return cpu::add_windows(plan, buffers);
  if (cuda::built()) cuda::check_usable("add_windows", stream->device);
  cuda::add_windows(plan, buffers, *stream);
}

Dims windows_shape(const Dims& shape, const Dims& starts_shape, const Windowing& windowing) {
  return in_name_of("windows", [&] { return Cuts(shape, starts_shape, windowing).shape; });
}

Array windows(const ConstView& array, const ConstView& starts, const Windowing& windowing) {
  return in_name_of("windows", [&] { return WindowCall(array, starts, windowing).cut_into_new(); });
}

void windows(const ConstView& array, const ConstView& starts, const Windowing& windowing,
             const View& output) {
  cut_into(array, starts, windowing, output, {});
}

void cuda::windows(const ConstView& array, const ConstView& starts, const Windowing& windowing,
                   const View& output, Stream stream) {
  cut_into(array, starts, windowing, output, stream);
}

void add_windows(const View& target, const ConstView& values, const ConstView& starts,
                 const Windowing& windowing, const std::optional<ConstView>& weights) {
  add_into(target, values, starts, windowing, weights, {});
}

void cuda::add_windows(const View& target, const ConstView& values, const ConstView& starts,
                       const Windowing& windowing, const std::optional<ConstView>& weights,
                       Stream stream) {
  add_into(target, values, starts, windowing, weights, stream);
}

}  // namespace ndpad
