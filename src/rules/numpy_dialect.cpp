#include "rules/numpy_dialect.hpp"

#include "rules/fail.hpp"
#include "rules/modes.hpp"

namespace ndpad::numpy {

void check(const Dims& input_shape, const Spec& spec) {
  if (any_side(spec, [](const Side& side) { return side.width < 0 || side.stat_length < 0; })) {
    throw Error(Fault::value, negative_index);
  }
  for (std::size_t axis = 0; axis < input_shape.size(); ++axis) {
    if (input_shape[axis] == 0 && any_side(spec.axes[axis], reads_input)) {
      throw Error(Fault::value, join("can't extend empty axis ", axis,
                                     " using modes other than 'constant' or 'empty'"));
    }
  }
  if (any_side(spec, takes_extreme_of_nothing)) {
    throw Error(Fault::value, "stat_length of 0 yields no value for padding");
  }
}

}  // namespace ndpad::numpy
