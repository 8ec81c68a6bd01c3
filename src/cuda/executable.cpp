#include "cuda/executable.hpp"

#include <variant>

#include "cuda/launches/launch.hpp"
#include "cuda/runtime.hpp"

namespace ndpad::cuda {
namespace {

void check_arithmetic(DType dtype) {
  if (dtype.size > (dtype.kind == Kind::complex ? 16 : 8)) {
    fail(Fault::type, "a GPU cannot compute in long double; convert the array to float64 or ",
         "complex128");
  }
}

void add_in_place(Program& program, const PadPlan& plan, Places at, std::int64_t unused) {
  for (const BoxCopy& box : plan.copies) {
    add_copy(program, box.plan, box.source_offset ? at.target + *box.source_offset : at.source,
             at.target + box.target_offset);
  }
  for (const BorderPass& pass : plan.passes) {
    check_arithmetic(plan.dtype);
    add_borders(program, pass, plan.dtype, at.target, at.scratch, unused);
  }
}

void add_pad(Program& program, const PadPlan& plan, Place source, Place target,
             std::int64_t unused) {
  if (plan.steps.empty()) return add_in_place(program, plan, {source, target}, unused);
  check_arithmetic(plan.dtype);
  const Place staging = program.reserve(unused, plan.staging_bytes);
  const auto find = [&](Place place) {
    return (place.buffer == Place::Buffer::input    ? source
            : place.buffer == Place::Buffer::output ? target
                                                    : staging) +
           place.offset;
  };
  for (const PadStep& step : plan.steps) {
    const Places at{find(step.source), find(step.target), staging};
    if (const auto* pad = std::get_if<PadPlan>(&step.work)) {
      add_in_place(program, *pad, at, unused);
    } else if (const auto* statistic = std::get_if<LineStatistic>(&step.work)) {
      add_statistic(program, *statistic, plan.dtype, at, unused);
    } else {
      add_search(program, std::get<FlatSearch>(step.work), plan.dtype, at);
    }
  }
}

void add_step(Program& program, const GradientStep& step, std::int64_t unused) {
  if (const auto* pad = std::get_if<PadPlan>(&step.work)) {
    add_pad(program, *pad, step.source, step.target, unused);
  } else if (const auto* fold = std::get_if<Fold>(&step.work)) {
    check_arithmetic(fold->source);
    add_fold(program, *fold, step.source, step.target);
  } else {
    const auto& pass = std::get<SharePass>(step.work);
    check_arithmetic(pass.values);
    add_shares(program, pass, {step.source, step.target, {}, step.values}, unused);
  }
}

std::int64_t alignment_at(const void* pointer) {
  return alignment_of(reinterpret_cast<std::intptr_t>(pointer));
}

void enqueue_all(const Program& program, const Buffers& buffers, Stream stream) {
  for (const Launch& launch : program.launches) {
    const Places& at = launch.at;
    const Pointers pointers{at.source.in(buffers), at.target.in(buffers), at.scratch.in(buffers),
                            at.values.in(buffers)};
    const Alignment given{alignment_at(pointers.source), alignment_at(pointers.target)};
    if (given.source >= launch.needs.source && given.target >= launch.needs.target) {
      enqueue(launch, pointers, stream);
    } else {
      enqueue(launch.replan(given), pointers, stream);
    }
  }
}

void enqueue_with_scratch(const Program& program, Buffers buffers, Stream stream) {
  if (program.scratch_bytes == 0 || buffers.scratch != nullptr) {
    return enqueue_all(program, buffers, stream);
  }
  buffers.scratch = allocate(program.scratch_bytes, stream);
  then_undo([&] { enqueue_all(program, buffers, stream); },
            [&] { release(buffers.scratch, stream); });
}

}  // namespace

Executable::Executable(const PadPlan& plan, const Tuning& tuning) {
  Program program{tuning};
  add_pad(program, plan, {Place::Buffer::input}, {Place::Buffer::output}, 0);
  scratch_bytes_ = program.scratch_bytes;
  program_ = std::make_shared<const Program>(std::move(program));
}

Executable::Executable(const GradientPlan& plan, const Tuning& tuning) {
  Program program{tuning, {}, plan.scratch_bytes};
  for (const GradientStep& step : plan.steps) add_step(program, step, plan.scratch_bytes);
  scratch_bytes_ = program.scratch_bytes;
  program_ = std::make_shared<const Program>(std::move(program));
}

void Executable::run(const Buffers& buffers, Stream stream) const {
  if (program_->launches.empty()) return;
  if (scratch_bytes_ > 0 && alignment_at(buffers.scratch) < 16) {
    fail(Fault::value, "the scratch memory is not aligned; its address must be a multiple of 16");
  }
  on_device(stream.device, [&] { enqueue_with_scratch(*program_, buffers, stream); });
}

}  // namespace ndpad::cuda
