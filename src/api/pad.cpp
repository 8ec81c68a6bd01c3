#include "ndpad/pad.hpp"

#include <array>
#include <optional>

#include "cpu/executable.hpp"
#include "ndpad/runtime.hpp"
#include "plan/layout.hpp"
#include "rules/fail.hpp"
#include "rules/shape.hpp"

namespace ndpad {
namespace {

// Everything that a compiled plan depends on. Either `order` or `output` is set.
struct Request {
  const Layout& input;
  const Spec& spec;
  std::optional<Order> order;
  const Layout* output;
  cpu::Isa isa;
};

Layout checked_output(const Request& request) {
  extent_of(request.input);
  const Dims shape = output_shape(request.input.shape, request.spec);
  check_dtype(request.input.dtype, request.spec);
  if (request.order) return result_layout(request.input, shape, *request.order);
  check_output(*request.output, request.input.dtype, shape);
  return *request.output;
}

// Only a filter in front of the full comparison, so it skips what rarely differs alone.
std::uint64_t fingerprint(const Request& request) {
  auto hash = static_cast<std::uint64_t>(request.input.dtype.size);
  const auto mix = [&](std::int64_t value) {
    hash = hash * 33 + static_cast<std::uint64_t>(value);
  };
  for (const std::int64_t size : request.input.shape) mix(size);
  for (const auto& [before, after] : request.spec.axes) mix(before.width ^ after.width << 16);
  return hash;
}

// Exit handlers and destructors can pad after the thread's recent plans are gone.
constinit thread_local bool thread_is_ending = false;

}  // namespace

struct Plan::Compiled {
  explicit Compiled(const Request& request)
      : input(request.input),
        output(checked_output(request)),
        spec(request.spec),
        order(request.order),
        isa(request.isa),
        executable(plan_pad(input, spec, output), isa) {}

  [[nodiscard]] bool answers(const Request& request) const {
    return isa == request.isa && order == request.order && input == request.input &&
           (request.output == nullptr || output == *request.output) && spec == request.spec;
  }

  // Programs mostly repeat a few calls, and compiling one takes longer than a small pad.
  static std::shared_ptr<const Compiled> recent_or_new(const Request& request) {
    struct Recent {
      std::array<std::uint64_t, 32> fingerprints{};
      std::array<std::shared_ptr<const Compiled>, 32> plans;
      std::size_t oldest = 0;
      ~Recent() { thread_is_ending = true; }
    };
    if (thread_is_ending) return std::make_shared<const Compiled>(request);
    thread_local Recent this_thread;
    Recent& recent = this_thread;
    const std::uint64_t wanted = fingerprint(request);
    for (std::size_t i = 0; i < recent.plans.size(); ++i) {
      if (recent.fingerprints[i] == wanted && recent.plans[i] &&
          recent.plans[i]->answers(request)) {
        return recent.plans[i];
      }
    }
    auto compiled = std::make_shared<const Compiled>(request);
    recent.fingerprints[recent.oldest] = wanted;
    recent.plans[recent.oldest] = compiled;
    recent.oldest = (recent.oldest + 1) % recent.plans.size();
    return compiled;
  }

  Layout input;
  Layout output;
  Spec spec;
  std::optional<Order> order;
  cpu::Isa isa;
  cpu::Executable executable;
};

Plan::Plan(const Layout& input, const Spec& spec, Order order)
    : compiled_(Compiled::recent_or_new({input, spec, order, nullptr, cpu::current_isa()})) {}

Plan::Plan(const Layout& input, const Spec& spec, const Layout& output)
    : compiled_(Compiled::recent_or_new({input, spec, std::nullopt, &output, cpu::current_isa()})) {
}

const Layout& Plan::input_layout() const noexcept { return compiled_->input; }

const Layout& Plan::output_layout() const noexcept { return compiled_->output; }

void Plan::run(const void* input, void* output) const {
  check_memory(input, input_layout(), output, output_layout());
  compiled_->executable.run(static_cast<const std::byte*>(input), static_cast<std::byte*>(output));
}

Array Plan::run(const void* input) const {
  if (!compiled_->order) {
    fail(Fault::value, "this plan was made for a given output layout; pass that output to run()");
  }
  Array result(output_layout());
  run(input, result.data());
  return result;
}

Array pad(const ConstView& input, const Spec& spec, Order order) {
  return Plan(input.layout, spec, order).run(input.data);
}

void pad(const ConstView& input, const Spec& spec, const View& output) {
  Plan(input.layout, spec, output.layout).run(input.data, output.data);
}

std::string_view version() { return NDPAD_VERSION; }

}  // namespace ndpad
