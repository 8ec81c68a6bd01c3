#include "ndpad/targets.hpp"

#include "ndpad/pad.hpp"
#include "plan/layout.hpp"
#include "rules/body.hpp"
#include "rules/fail.hpp"
#include "rules/goal.hpp"
#include "rules/modes.hpp"

namespace ndpad {

Array pad_to(const ConstView& input, const Goal& goal, Mode mode, const Scalar& value,
             Order order) {
  return in_name_of("pad_to", [&] {
    return pad(input, Spec(reach_goal(input.layout.shape, goal), mode, value), order);
  });
}

View unpad(const View& padded, const std::vector<Widths>& widths,
           const std::vector<std::int64_t>& interior) {
  return in_name_of("unpad", [&] {
    Spec spec(widths, Mode::constant);
    spec.interior = interior;
    extent_of(padded.layout);
    View body = padded;
    body.layout.shape = body_shape(padded.layout.shape, spec);
    if (extent_of(body.layout).end == 0) return body;
    check_pointer(padded.data, padded.layout);
    for (std::size_t axis = 0; axis < widths.size(); ++axis) {
      std::int64_t& stride = body.layout.strides[axis];
      body.data = static_cast<std::byte*>(body.data) + widths[axis].before * stride;
      if (body.layout.shape[axis] > 1) stride *= interior_of(spec, axis) + 1;
    }
    return body;
  });
}

ConstView unpad(const ConstView& padded, const std::vector<Widths>& widths,
                const std::vector<std::int64_t>& interior) {
  return unpad(View{const_cast<void*>(padded.data), padded.layout}, widths, interior);
}

}  // namespace ndpad
