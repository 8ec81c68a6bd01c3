#include "execute.hpp"

#include "api/windows.hpp"
#include "arguments.hpp"
#include "cpu/aliases.hpp"
#include "cpu/memory.hpp"
#include "plan/request.hpp"
#include "rules/shape.hpp"

namespace ndpad::python {
namespace {

// Below this even a median uses one thread, so there is no need to ask the framework for its own.
constexpr std::int64_t smallest_threaded_call = 8 << 10;

// Below this, taking the GIL back could cost more than the call.
constexpr std::int64_t smallest_call_without_gil = 128 << 10;

// A halo moves only its borders, which are about this much smaller than the array.
constexpr std::int64_t cells_per_halo_cell = 64;

std::int64_t bytes_of(const Layout& layout) { return dense_bytes(layout.shape, layout.dtype.size); }

ConstView view_of(const Operand& operand) { return {operand.data, operand.layout}; }

// What a call takes from the heap. One that makes a new result mostly has a new input too.
std::int64_t new_bytes(const Operands& operands, const Plan& plan) {
  if (operands.out || operands.input.gpu) return 0;
  constexpr std::int64_t half = INT64_MAX / 2;
  return std::min(bytes_of(plan.output_layout()), half) +
         std::min(bytes_of(operands.input.layout), half);
}

struct Job {
  Operation operation;
  const Memory& memory;
  const Operand& like;
  const Operand* out;
  const Layout& result;
  std::int64_t scratch_bytes = 0;
  bool repeats = false;
};

// Calls run(output, scratch, stream), and returns the array that it wrote.
template <class Run>
nb::object carry_out(const Job& job, Run run) {
  const auto& [operation, memory, like, out, layout, scratch_bytes, repeats] = job;
  const std::int64_t result_bytes = bytes_of(layout);
  if (out == nullptr && !like.gpu) cpu::check_fits(to_string(operation), result_bytes);
  auto [result, output] = out == nullptr ? memory.allocate(like, layout, repeats)
                                         : std::pair(nb::borrow(out->array), out->data);
  if (like.gpu) {
    // A framework reuses freed memory only on the stream that it came from, so the scratch can go
    // back as soon as the work is queued.
    std::pair<nb::object, void*> scratch;
    if (scratch_bytes > 0) {
      const std::int64_t cells = cpu::ceil_div(scratch_bytes, layout.dtype.size);
      scratch = memory.allocate(like, Layout::contiguous(layout.dtype, {cells}), false);
    }
    const cuda::Stream stream = memory.stream(*like.gpu);
    // A launch waits if the stream's queue is full, perhaps for a callback that needs the GIL.
    const ReleasedGil released;
    run(output, scratch.second, std::optional(stream));
    return result;
  }
  const std::int64_t bytes = std::max(bytes_of(like.layout), result_bytes);
  const cpu::FrameworkScope scope(bytes < smallest_threaded_call ? cpu::FrameworkThreads{1}
                                                                 : memory.threads());
  const std::int64_t moved = operation == Operation::halo ? bytes / cells_per_halo_cell : bytes;
  if (moved < smallest_call_without_gil || like.holds_objects) {
    run(output, nullptr, std::optional<cuda::Stream>());
  } else {
    const ReleasedGil released;
    run(output, nullptr, std::optional<cuda::Stream>());
  }
  return result;
}

}  // namespace

bool Operands::read(const Memory& memory, nb::handle array, nb::handle given_primal,
                    nb::handle given_out) {
  const auto read_beside_input = [&](nb::handle other, std::optional<Operand>& operand) {
    if (other.is_none()) return true;
    if (other.is(array)) return operand.emplace(input), true;
    return memory.view(other, operand.emplace(input)) && operand->is_like(input);
  };
  return !memory.is_watched() && memory.view(array, input) &&
         read_beside_input(given_primal, primal) && read_beside_input(given_out, out);
}

void Operands::check_aliases(const Memory& memory) const {
  if (!out || out->gpu || out->array.is(input.array) || !memory.may_be_mapped(out->array)) return;
  cpu::Aliases aliases(out->data, out->layout);
  for (const Operand* read : {&input, primal ? &*primal : nullptr}) {
    if (read != nullptr && memory.may_be_mapped(read->array))
      aliases.check(read->data, read->layout);
  }
}

Plan Operands::plan(Operation operation, const Spec& spec, nb::handle order) const {
  return plan(operation, spec, read_order(order, primal ? primal->layout : input.layout));
}

Plan Operands::plan(Operation operation, const Spec& spec, Destination destination) const {
  if (primal.has_value() != (operation == Operation::vjp)) {
    fail(Fault::type, "the array that was padded goes with pad_vjp alone");
  }
  return Plan({operation, input.layout, spec, out ? Destination(out->layout) : destination,
               input.gpu ? Device::cuda : Device::cpu, primal ? &primal->layout : nullptr});
}

nb::object execute(Operation operation, const Memory& memory, const Operands& operands,
                   PlanKey& key, const Planner& planner) {
  return as_operation(operation, [&] {
    const Operand& input = operands.input;
    const Operand* primal = operands.primal ? &*operands.primal : nullptr;
    const Operand* out = operands.out ? &*operands.out : nullptr;
    key.add(static_cast<std::uint64_t>(operation) << 8 | (input.gpu ? 4 : 0) |
            (primal == nullptr ? 0 : 2) | (out == nullptr ? 0 : 1));
    key.add(input.type);
    for (const Operand* operand : {&input, primal, out}) {
      if (operand != nullptr) key.add(operand->layout);
    }
    Sighting seen = look_up(key);
    if (!seen.plan) {
      seen.plan = planner();
      if (!seen.plan) return declined();
      if (seen.repeats) keep(key, *seen.plan, new_bytes(operands, *seen.plan));
    }
    operands.check_aliases(memory);
    const Plan& plan = *seen.plan;
    return carry_out(
        {operation, memory, input, out, plan.output_layout(), plan.scratch_bytes(), seen.repeats},
        [&](void* output, void* scratch, std::optional<cuda::Stream> stream) {
          plan.run({input.data, output, primal == nullptr ? nullptr : primal->data, scratch},
                   stream.value_or(cuda::Stream{}));
        });
  });
}

nb::object execute(const Join& join, const Memory& memory, const Operand& like,
                   const Operand* out) {
  if (out != nullptr) {
    join.check({out->data, out->layout});
    if (!out->gpu && memory.may_be_mapped(out->array)) join.check_aliases({out->data, out->layout});
  }
  // Batches of one size are common even where their items' sizes never repeat.
  PlanKey key(PlanKey::Source::join);
  key.add(join.layout());
  return carry_out({Operation::pad, memory, like, out, join.layout(), 0, look_up(key).repeats},
                   [&](void* output, void* /*scratch*/, std::optional<cuda::Stream> stream) {
                     join.run({output, out == nullptr ? join.layout() : out->layout}, stream);
                   });
}

nb::object execute_windows(const Memory& memory, const Operands& operands, const Operand& starts,
                           const Windowing& windowing) {
  const ConstView array = view_of(operands.input);
  const ConstView positions = view_of(starts);
  const WindowCall call(array, positions, windowing);
  const Operand* out = operands.out ? &*operands.out : nullptr;
  const Layout layout = out == nullptr ? call.layout() : out->layout;
  if (out != nullptr) call.check({out->data, layout});
  operands.check_aliases(memory);
  PlanKey key(PlanKey::Source::join);
  key.add(layout);
  return carry_out({Operation::pad, memory, operands.input, out, layout, 0, look_up(key).repeats},
                   [&](void* output, void* /*scratch*/, std::optional<cuda::Stream> stream) {
                     call.cut({output, layout}, stream);
                   });
}

nb::object execute_add_windows(const Memory& memory, const Operands& operands,
                               const Operand& starts, const Operand* weights,
                               const Windowing& windowing) {
  const ConstView target = view_of(*operands.out);
  const ConstView positions = view_of(starts);
  const ConstView factors = weights == nullptr ? ConstView() : view_of(*weights);
  const WindowCall call(target, positions, windowing);
  operands.check_aliases(memory);
  return carry_out({Operation::pad, memory, operands.input, &*operands.out, operands.input.layout},
                   [&](void* /*output*/, void* /*scratch*/, std::optional<cuda::Stream> stream) {
                     call.add(view_of(operands.input), weights == nullptr ? nullptr : &factors,
                              stream);
                   });
}

}  // namespace ndpad::python
