#include "ndpad/array.hpp"

#include "cpu/memory.hpp"
#include "rules/fail.hpp"
#include "rules/shape.hpp"

namespace ndpad {

Array::Array(const Layout& dense_layout)
    : layout_(dense_layout),
      memory_(cpu::make_buffer(dense_bytes(layout_.shape, layout_.dtype.size), "the result")) {}

std::size_t Array::checked_size(DType dtype) const {
  if (dtype != layout_.dtype) {
    throw Error(Fault::type, "Array", join("asked for ", dtype, ", but it holds ", layout_.dtype));
  }
  return static_cast<std::size_t>(dense_bytes(layout_.shape, 1));
}

std::size_t Array::checked_position(const Dims& index) const {
  bool inside = index.size() == shape().size();
  std::int64_t offset = 0;
  for (std::size_t axis = 0; inside && axis < index.size(); ++axis) {
    inside = index[axis] >= 0 && index[axis] < shape()[axis];
    if (inside) offset += index[axis] * layout_.strides[axis];
  }
  if (!inside) throw Error(Fault::value, "Array", join("index ", index, " is outside ", shape()));
  return static_cast<std::size_t>(offset / layout_.dtype.size);
}

}  // namespace ndpad
