#include "rules/windows.hpp"

#include <algorithm>

#include "rules/fail.hpp"
#include "rules/gradient.hpp"
#include "rules/modes.hpp"
#include "rules/numbers.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

constexpr std::int64_t longest_span = farthest_start / 2;

void check_starts_shape(const Dims& starts, std::size_t count) {
  if (!starts.empty() && starts[starts.size() - 1] == static_cast<std::int64_t>(count)) return;
  fail(Fault::value, "starts has shape ", starts, ", but its last axis must have size ", count,
       ", with a start for each axis of the window", count == 1 ? "; add that axis" : "");
}

void check_span(std::int64_t axis, std::int64_t length, std::int64_t size, std::int64_t step) {
  if (size < 0) fail(Fault::value, "size ", size, " on axis ", axis, " is negative");
  if (step < 1) fail(Fault::value, "step ", step, " on axis ", axis, " must be at least 1");
  if (std::max<std::int64_t>(size, 1) > longest_span / step || length > longest_span) {
    fail(Fault::value, "a window of size ", size, " on axis ", axis, " of size ", length,
         " overflows; neither may span more than 2^61 cells");
  }
}

Spec reachable_sides(const Dims& shape, const Cuts& cuts, const Windowing& windowing) {
  Spec spec = windowing.borders
                  ? *windowing.borders
                  : Spec(std::vector<Widths>(shape.size()), windowing.mode, windowing.value);
  if (spec.axes.size() != shape.size()) {
    fail(Fault::value, "got borders for ", spec.axes.size(), " axes, but the array has ",
         shape.size());
  }
  if (has_interior(spec)) fail(Fault::value, "takes no interior; pad with it first");
  if (spec.negate) fail(Fault::value, "takes no negate, as it only copies; pad with it first");
  for (AxisSpec& axis : spec.axes) axis.before.width = axis.after.width = 0;
  for (std::size_t i = 0; i < cuts.axes.size(); ++i) {
    auto& [before, after] = spec.axes[cuts.axes[i]];
    for (Side* side : {&before, &after}) {
      if (is_computing(side->mode)) {
        fail(Fault::value, "mode '", side->mode, is_odd(side->mode) ? "' with odd images" : "'",
             " computes its cells, but windows only copy them; pad in that mode first");
      }
      side->width = cuts.size[i] > 0 ? 1 : 0;
    }
  }
  if (cuts.batch_axis && cuts.batch_axis == spec.lon_axis) {
    fail(Fault::value, "batch_axis and lon_axis are both ", *spec.lon_axis, "; they must differ");
  }
  output_shape(shape, spec);
  return without_empty_borders(std::move(spec));
}

}  // namespace

Dims window_axes(std::size_t rank, std::size_t count, const Dims& given,
                 std::optional<std::size_t> batch_axis, std::optional<std::size_t> channel_axis) {
  if (batch_axis && batch_axis == channel_axis) {
    fail(Fault::value, "batch_axis and channel_axis are both ", *batch_axis, "; they must differ");
  }
  const auto is_free = [&](std::size_t axis) { return axis != batch_axis && axis != channel_axis; };
  if (given.empty()) {
    Dims axes;
    for (std::size_t axis = rank; axis-- > 0 && axes.size() < count;) {
      if (is_free(axis)) axes.push_back(static_cast<std::int64_t>(axis));
    }
    if (axes.size() < count) {
      fail(Fault::value, "a window has ", count, " axes, but the array has ", axes.size(),
           axes.size() < rank ? " besides its batch and channels" : "",
           "; the last axis of starts must have a start for each axis of the window");
    }
    std::ranges::reverse(axes);
    return axes;
  }
  if (given.size() != count) {
    fail(Fault::value, "axes is ", given, ", but a window has ", count, " axes");
  }
  for (const std::int64_t axis : given) {
    if (axis < 0 || std::cmp_greater_equal(axis, rank)) {
      fail(Fault::value, "axes names axis ", axis, ", but the array has ", rank, " axes");
    }
    if (std::ranges::count(given, axis) > 1) fail(Fault::value, "axes names axis ", axis, " twice");
    if (!is_free(axis)) {
      fail(Fault::value, "axes names axis ", axis, ", which is ",
           std::cmp_equal(axis, batch_axis.value_or(rank)) ? "batch_axis" : "channel_axis");
    }
  }
  return given;
}

Cuts::Cuts(const Dims& array_shape, const Dims& starts_shape, const Windowing& windowing)
    : size(windowing.size),
      step(windowing.step),
      batch_axis(windowing.batch_axis),
      leading(starts_shape.size() - 1) {
  check_starts_shape(starts_shape, size.size());
  if (batch_axis) {
    check_axis_exists("batch_axis", *batch_axis, array_shape);
    if (leading == 0 || starts_shape[0] != array_shape[*batch_axis]) {
      fail(Fault::value, "starts has shape ", starts_shape, ", but batch_axis ", *batch_axis,
           " has ", array_shape[*batch_axis], " items; its first axis must count those");
    }
  }
  std::optional<std::size_t> channel_axis;
  if (windowing.borders && windowing.borders->fill) channel_axis = windowing.borders->fill->axis;
  axes = window_axes(array_shape.size(), size.size(), windowing.axes, batch_axis, channel_axis);
  while (windowing.step.empty() && step.size() < size.size()) step.push_back(1);
  if (step.size() != size.size()) fail(Fault::value, "step ", step, " does not fit size ", size);

  for (std::size_t axis = 0; axis < leading; ++axis) shape.push_back(starts_shape[axis]);
  for (std::size_t axis = 0; axis < array_shape.size(); ++axis) {
    if (axis != batch_axis) shape.push_back(array_shape[axis]);
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    check_span(axes[i], array_shape[axes[i]], size[i], step[i]);
    shape[result_axis(axes[i])] = size[i];
  }
  dense_bytes(shape, 1);
  spec = reachable_sides(array_shape, *this, windowing);
}

void check_start_type(DType dtype) {
  const bool is_integer =
      dtype.kind == Kind::signed_integer || dtype.kind == Kind::unsigned_integer;
  if (!is_integer || !is_number(dtype)) {
    fail(Fault::type, "starts must hold integers, not ", dtype);
  }
}

void refuse_start(const std::string& start) {
  fail(Fault::value, "the start ", start, " overflows; it must be from -2^62 to 2^62");
}

DType weight_dtype(DType target) {
  return target.kind == Kind::complex ? summed_part(target) : sum_dtype(target);
}

void check_addends(const Cuts& cuts, DType target, const Layout& values, const Layout* weights) {
  if (!is_number(target) || target.kind == Kind::boolean) {
    fail(Fault::type, "adds numbers, but the target's elements are ", target);
  }
  const bool widens = target == dtype_of<float>() &&
                      (values.dtype == dtype_of<float16>() || values.dtype == dtype_of<bfloat16>());
  if (values.dtype != target && !widens) {
    fail(Fault::type, "values has dtype ", values.dtype, ", but it must be the target's, ", target);
  }
  if (values.shape != cuts.shape) {
    fail(Fault::value, "values has shape ", values.shape, ", but the windows have shape ",
         cuts.shape);
  }
  if (weights == nullptr) return;
  if (weights->dtype != weight_dtype(target)) {
    fail(Fault::type, "weights has dtype ", weights->dtype, ", but for a target of ", target,
         " it must be ", weight_dtype(target));
  }
  if (weights->shape != cuts.size) {
    fail(Fault::value, "weights has shape ", weights->shape, ", but a window has size ", cuts.size);
  }
}

}  // namespace ndpad
