// Handlers that XLA's compiled programs call, with no Python in between.
#include <algorithm>
#include <cfenv>

#include "api/windows.hpp"
#include "arguments.hpp"
#include "cpu/platform.hpp"
#include "module.hpp"
#include "plan/request.hpp"
#include "rules.hpp"
#include "rules/fail.hpp"
#include "rules/shape.hpp"
#include "rules_text.hpp"
#include "xla_abi.hpp"

namespace ndpad::python {
namespace {

DType dtype_for(xla::Type type) {
  using enum xla::Type;
  const auto from = [type](xla::Type first, Kind kind, std::int64_t size) {
    return DType{kind, size << (static_cast<int>(type) - static_cast<int>(first))};
  };
  if (type >= s8 && type <= s64) return from(s8, Kind::signed_integer, 1);
  if (type >= u8 && type <= u64) return from(u8, Kind::unsigned_integer, 1);
  if (type >= f16 && type <= f64) return from(f16, Kind::floating, 2);
  if (type == c64 || type == c128) return {Kind::complex, type == c64 ? 8 : 16};
  if (type == bf16) return {Kind::bfloat, 2};
  return {type == pred ? Kind::boolean : Kind::opaque, 1};
}

Layout layout_of(const xla::Buffer& buffer) {
  return Layout::contiguous(dtype_for(buffer.type), Dims(std::span(buffer.sizes, buffer.rank)));
}

ConstView view_of(const xla::Buffer& buffer) { return {buffer.data, layout_of(buffer)}; }

// The attributes are operation, rules and values, as ndpad/_fronts/jax/custom_call.py writes them.
struct Call {
  explicit Call(const xla::CallFrame& frame)
      : operands(frame.arguments.items, frame.arguments.count), output(*frame.results.items[0]) {
    if (frame.attributes.count != 3) fail(Fault::value, "XLA's call needs three attributes");
    const auto text = [&](int index) {
      const auto* span = static_cast<const xla::Text*>(frame.attributes.items[index]);
      return std::string_view(span->data, span->size);
    };
    const auto* array = static_cast<const xla::Array*>(frame.attributes.items[2]);
    operation = text(0);
    rules = text(1);
    values = {static_cast<const std::int64_t*>(array->data), array->size};
  }

  // The values are the batch's axis or -1, and then the axes, the size and any steps.
  [[nodiscard]] Windowing windowing() const {
    const xla::Buffer& starts = *operands[1];
    const auto count = static_cast<std::size_t>(starts.sizes[starts.rank - 1]);
    return {.size = Dims(values.subspan(1 + count, count)),
            .axes = Dims(values.subspan(1, count)),
            .batch_axis = values[0] < 0 ? std::nullopt : std::optional<std::size_t>(values[0]),
            .step = Dims(values.subspan(1 + 2 * count)),
            .borders = read_rules(rules, dtype_for(output.type))};
  }

  // The values are the widths, and a second operand is the array that was padded.
  [[nodiscard]] Plan plan(Device device) const {
    const Layout source = layout_of(*operands[0]);
    PlanKey key(PlanKey::Source::xla);
    key.add(static_cast<std::uint64_t>(device));
    key.add(operation);
    key.add(rules);
    key.add(source);
    for (const std::int64_t width : values) key.add(width);
    return cached_plan(key, [&] {
      const Layout target = layout_of(output);
      const Layout padded = layout_of(*operands.back());
      const Spec spec = Rules(read_rules(rules, source.dtype)).with_widths(values);
      return Plan(Request{read_operation(operation), source, spec, target, device,
                          operands.size() > 1 ? &padded : nullptr});
    });
  }

  std::span<const xla::Buffer* const> operands;
  const xla::Buffer& output;
  std::string_view operation;
  std::string_view rules;
  std::span<const std::int64_t> values;
};

// XLA flushes subnormal numbers to zero, and the pool's new threads would keep that setting.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&previous_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&previous_); }

 private:
  std::fenv_t previous_{};
};

// XLA's large results are fresh pages, which cost more than the padding.
void prepare_pages(const xla::Buffer& output) {
  const Layout layout = layout_of(output);
  cpu::prefer_huge_pages(output.data,
                         static_cast<std::size_t>(dense_bytes(layout.shape, layout.dtype.size)));
}

xla::Error* find_stream(const xla::CallFrame& frame, std::optional<cuda::Stream>& found) {
  xla::Query<void*> stream{{}, frame.context};
  xla::Query<std::int32_t> device{{}, frame.context};
  xla::Error* error = frame.api->get_stream(&stream);
  if (error == nullptr) error = frame.api->get_device(&device);
  found = {device.value, stream.value};
  return error;
}

// The operands are the array and the starts. A sum has values and any weights too, and XLA gives it
// the array's memory for its result.
void run_windows(const Call& call, std::optional<cuda::Stream> stream) {
  const ConstView array = view_of(*call.operands[0]);
  const ConstView starts = view_of(*call.operands[1]);
  const WindowCall windows(array, starts, call.windowing());
  if (call.operation == "windows") {
    if (!stream) prepare_pages(call.output);
    return windows.cut({call.output.data, layout_of(call.output)}, stream);
  }
  if (array.data != call.output.data && dense_bytes(array.layout.shape, 1) > 0) {
    fail(Fault::value, "XLA's call must add in place");
  }
  const ConstView weights = view_of(*call.operands.back());
  windows.add(view_of(*call.operands[2]), call.operands.size() > 3 ? &weights : nullptr, stream);
}

xla::Error* launch(const xla::CallFrame& frame, const Plan& plan, Buffers buffers,
                   cuda::Stream stream) {
  const auto bytes = static_cast<std::size_t>(plan.scratch_bytes());
  xla::Allocation scratch{{}, frame.context, bytes, 16};  // XLA refuses a larger alignment.
  if (xla::Error* error = bytes > 0 ? frame.api->allocate(&scratch) : nullptr) return error;
  // XLA reuses freed memory in the stream's order, so it can go back once the work is queued.
  const auto release = [&] {
    xla::Release memory{{}, frame.context, bytes, scratch.data};
    return bytes == 0 ? nullptr : frame.api->release(&memory);
  };
  buffers.scratch = scratch.data;
  try {
    plan.run(buffers, stream);
  } catch (...) {
    release();
    throw;
  }
  return release();
}

// XLA refuses a version that is newer than its own, and in time drops the old ones.
xla::Version version_for(const xla::Api* api) {
  using xla::Version;
  if (api == nullptr) return {};
  return {{}, 0, std::clamp(api->version.minor, Version::oldest_minor, Version::newest_minor)};
}

template <Device device>
xla::Error* handle(xla::CallFrame* frame) noexcept {
  const xla::Extension* extension = frame->header.extension;
  if (extension != nullptr && extension->type == xla::Extension::asks_for_metadata) {
    extension->metadata->version = version_for(frame->api);
    extension->metadata->traits = 0;
    return nullptr;
  }
  try {
    const DefaultArithmetic arithmetic;
    const Call call(*frame);
    std::optional<cuda::Stream> stream;
    if (xla::Error* error = device == Device::cuda ? find_stream(*frame, stream) : nullptr) {
      return error;
    }
    if (call.operation.ends_with("windows")) {
      in_name_of(call.operation, [&] { run_windows(call, stream); });
      return nullptr;
    }
    const Plan plan = call.plan(device);
    const Buffers buffers{call.operands[0]->data, call.output.data,
                          call.operands.size() > 1 ? call.operands[1]->data : nullptr};
    if (stream) return launch(*frame, plan, buffers, *stream);
    prepare_pages(call.output);
    plan.run(buffers);
    return nullptr;
  } catch (const std::exception& exception) {
    xla::NewError error{{}, exception.what()};
    return frame->api->new_error(&error);
  }
}

}  // namespace

void define_xla(nb::module_& module) {
  module.def(
      "xla_handler",
      [](bool cuda) {
        const auto handler = cuda ? handle<Device::cuda> : handle<Device::cpu>;
        return nb::capsule(reinterpret_cast<void*>(handler));
      },
      nb::arg("cuda"), nb::sig("def xla_handler(cuda: bool) -> object"));
}

}  // namespace ndpad::python
