// Windows: slices of an array that is extended without end, cut with no padded copy.
#pragma once

#include <optional>

#include "ndpad/array.hpp"
#include "ndpad/device.hpp"
#include "ndpad/spec.hpp"
#include "ndpad/view.hpp"

namespace ndpad {

struct Windowing {
  Dims size{};  // One for each of `axes`.
  Dims axes{};  // By default the last ones, but for the batch's axis and the fill's.
  // With it, the starts' first axis counts the items of this one, and each cuts from its own.
  std::optional<std::size_t> batch_axis{};
  Dims step{};                 // Between a window's cells, for each of `axes`. By default 1.
  Mode mode = Mode::constant;  // One that copies.
  Scalar value{};
  // In place of those two, the modes and values of each side of the array. Its widths are ignored.
  std::optional<Spec> borders{};
};

// The starts' shape less its last axis, and then the array's, with the size on its axes and without
// the batch's axis.
Dims windows_shape(const Dims& shape, const Dims& starts_shape, const Windowing& windowing);

// `starts` holds integers of any type, with a last axis as long as the size. A new result has the
// windows one after another, each in the array's memory order.
Array windows(const ConstView& array, const ConstView& starts, const Windowing& windowing);
void windows(const ConstView& array, const ConstView& starts, const Windowing& windowing,
             const View& output);

// The adjoint: adds each cell of `values`, times its weight, to the cell that windows() would read
// for it. Each cell takes the windows in their order, on any number of threads.
//
// 16-bit floats add in float32, and may also go into a target of that type. The weights have the
// windowing's size and the type of the sums, or of their real parts.
void add_windows(const View& target, const ConstView& values, const ConstView& starts,
                 const Windowing& windowing, const std::optional<ConstView>& weights = {});

// The same for memory of the stream's GPU, which holds the starts too.
namespace cuda {

void windows(const ConstView& array, const ConstView& starts, const Windowing& windowing,
             const View& output, Stream stream);
void add_windows(const View& target, const ConstView& values, const ConstView& starts,
                 const Windowing& windowing, const std::optional<ConstView>& weights,
                 Stream stream);

}  // namespace cuda
}  // namespace ndpad
