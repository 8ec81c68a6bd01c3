// Plans against the references. An input's bytes make the choices of the tests' generators, so
// whatever those cover is fuzzed.
#include "support/compute_reference.hpp"
#include "support/copy_cases.hpp"
#include "support/copy_paths.hpp"
#include "support/gradient_reference.hpp"

namespace ndpad::test {
namespace {

// Small, or so large that nothing of that length could be stored or walked.
std::int64_t extreme(Random& random) {
  const auto far =
      random.pick<std::int64_t>({0, 0, 1LL << 44, 1LL << 61, 1LL << 62, INT64_MAX - 9});
  return far + random.between(0, 9);
}

// Widths that nearly cancel, in any mode and with poles or interior cells: a small result, or a
// refusal.
void check_extremes(Random& random) {
  const DType dtype =
      random.pick({dtype_of<double>(), dtype_of<std::int8_t>(), dtype_of<std::uint64_t>(),
                   dtype_of<std::int64_t>(), dtype_of<float16>(), dtype_of<bool>()});
  Dims shape;
  Spec spec;
  bool only_copies = true;
  for (std::int64_t rank = random.between(1, 3); rank > 0; --rank) {
    shape.push_back(random.between(0, 6));
    const std::int64_t shift = extreme(random) * random.pick({1, -1});
    const auto side = [&](std::int64_t width) {
      auto mode = static_cast<Mode>(random.between(0, mode_count - 1));
      if (is_pole(mode)) mode = Mode::symmetric;
      only_copies = only_copies && mode < Mode::linear_ramp;
      return Side{width, mode, Scalar(1).to(dtype), extreme(random)};
    };
    const std::int64_t nearly = shift - (shift < 0 ? -1 : 1) * random.between(0, 9);
    spec.axes.push_back({side(shift), side(-nearly)});
    if (random.one_in(2)) std::swap(spec.axes.back().before, spec.axes.back().after);
  }
  if (random.one_in(4)) add_poles(random, shape, spec);
  if (random.one_in(6)) {
    add_interior(random, spec, Scalar(1).to(dtype));
    // A crop takes away all that the gaps add.
    const std::int64_t gap = spec.interior[0] = extreme(random) / 8;
    spec.axes[0].before.width = -gap * random.between(0, 5);
    spec.axes[0].after.width = -gap * (shape[0] - 1) - spec.axes[0].before.width;
  }
  try {
    const Dims padded = output_shape(shape, spec);
    if (dense_bytes(padded, 1) > 100000) return;
    const GuardedArray input(random.layout(dtype, shape, true), random);
    const GuardedArray output(random.layout(dtype, padded, false), random);
    if (dtype == dtype_of<bool>()) std::ranges::fill(input.memory, std::byte{1});
    pad(input.view, spec, output.view);
    for_each_index(padded, [&](const Dims& index) {
      const std::byte* element = only_copies ? expected_element(input, spec, index) : nullptr;
      ASSERT_TRUE(element == nullptr || std::memcmp(element, output.at(index), dtype.size) == 0)
          << describe(input.view.layout, spec, output.view.layout);
    });
    pad_vjp(input.view, output.view, spec);
  } catch (const Error&) {
  } catch (const OutOfMemory&) {
  }
}

void check_one_case() {
  Random random(0);
  const std::vector<std::string_view> sets = available_simd();
  set_simd(sets[random.between(0, std::ssize(sets) - 1)]);
  // Only large cases reach the threads and the slabs, but they take far longer.
  const std::int64_t cells = random.between(0, 15) == 15 ? 150000 : 3000;
  const auto vjp = [](const View& primal, const View& grad, const Spec& spec, const View& output) {
    pad_vjp(primal, grad, spec, output);
  };
  switch (random.between(0, 9)) {
    case 0:
      return check_copies(1, 0, 4 * cells, pad_normally);
    case 1:
      return check_copies(1, 0, 4 * cells, pad_as_reused);
    case 2:
      return check_copies(1, 0, 4 * cells, pad_streamed);
    case 3:
      return check_computed<double>(1, cells, 1e-11);
    case 4:
      return check_gradients<float>(1, copying_modes, cells, 0, vjp);
    case 5:
      return check_gradients<float16>(1, copying_modes, 3000, 0, vjp);
    case 6:
      return check_gradients<std::int8_t>(1, whole_number_modes, 3000, 0, vjp);
    case 7:
      return check_gradients<double>(1, linear_modes, cells, 1e-11, vjp);
    case 8:
      return check_gradients<double>(1, selecting_modes, cells, 1e-11, vjp);
    default:
      return check_extremes(random);
  }
}

}  // namespace
}  // namespace ndpad::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  unsetenv("NDPAD_TEST_SCALE");
  GTEST_FLAG_SET(throw_on_failure, true);
  ndpad::test::Random::guide = {bytes, size};
  ndpad::test::check_one_case();
  return 0;
}
