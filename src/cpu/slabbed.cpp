#include "cpu/slabbed.hpp"

#include <algorithm>

#include "cpu/threads.hpp"
#include "rules/shape.hpp"

namespace ndpad::cpu {

bool Slabbed::suits(const PadPlan& plan) {
  for (const BorderPass& pass : plan.passes) {
    for (const ComputedBorder& border : pass.borders) {
      // A ramp's last bit depends on all its lines, and a median takes scratch.
      if (border.side.mode == Mode::linear_ramp || border.side.mode == Mode::median) return false;
    }
  }
  return plan.copies.size() + plan.passes.size() > 1;
}

Slabbed::Slabbed(const Slabs& slabs, const Spec& spec, Isa isa)
    : axes_(slabs.axes),
      count_(slabs.count),
      bytes_(count_ * dense_bytes(slabs.usual.output.shape, slabs.usual.output.dtype.size)),
      usual_(plan_pad(slabs.usual.input, spec, slabs.usual.output), isa),
      last_(plan_pad(slabs.last.input, spec, slabs.last.output), isa) {}

void Slabbed::run(const std::byte* input, std::byte* output) const {
  parallel_for({count_, workers_for(bytes_), bytes_}, [&](std::int64_t slab, int /*worker*/) {
    const bool is_last = (slab + 1) % axes_.front().count == 0;
    const std::byte* source = input;
    std::byte* target = output;
    for (const Slabs::Axis& axis : axes_) {
      source += slab % axis.count * axis.in_stride;
      target += slab % axis.count * axis.out_stride;
      slab /= axis.count;
    }
    (is_last ? last_ : usual_).run(source, target);
  });
}

}  // namespace ndpad::cpu
