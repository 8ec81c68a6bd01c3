#include "plan/ramp_lines.hpp"

#include <algorithm>
#include <bit>

#include "plan/axis_map.hpp"
#include "rules/corners.hpp"
#include "rules/fail.hpp"
#include "rules/modes.hpp"

namespace ndpad {
namespace {

// The limit on the lines to search is this, plus four for each cell of the input and the result.
constexpr std::int64_t most_extra_lines = std::int64_t{1} << 26;

// How much of a border adds new lines to a ramp. An index map only repeats the body's lines.
std::int64_t width_with_new_lines(const Side& side, std::int64_t size, bool precedes_ramp) {
  if (side.width <= 0 || is_index_map(side.mode) || !precedes_ramp) return 0;
  return std::min(side.width, period_of(side.mode, size));
}

}  // namespace

std::optional<std::vector<Widths>> ramp_lines(const Layout& input, const Spec& spec,
                                              std::size_t axis, const Side& ramp) {
  const Kind kind = input.dtype.kind;
  const bool is_integer = kind == Kind::signed_integer || kind == Kind::unsigned_integer;
  // Dividing by a power of two is exact, whichever factor it is applied to.
  if (is_integer && std::has_single_bit(static_cast<std::uint64_t>(ramp.width))) return {};

  std::vector<Widths> widths(spec.axes.size());
  // Approximate, because the exact numbers can overflow.
  double lines = 1;
  double input_cells = 1;
  double output_cells = 1;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const auto& [before, after] = spec.axes[i];
    const std::int64_t size = input.shape[i];
    const std::int64_t stored = input.strides[i] == 0 ? std::min<std::int64_t>(size, 1) : size;
    input_cells *= static_cast<double>(stored);
    output_cells *= static_cast<double>(size + before.width + after.width);
    if (i == axis) continue;
    widths[i] = {width_with_new_lines(before, size, comes_before(before, i, axis)),
                 width_with_new_lines(after, size, comes_before(after, i, axis))};
    lines *= static_cast<double>(stored + widths[i].before + widths[i].after);
  }
  if (lines <= 4 * (input_cells + output_cells) + most_extra_lines) return widths;
  if (!is_integer) return {};
  fail(Fault::value, "the ramp of width ", ramp.width, " on axis ", axis, " rounds by all its ",
       "lines, but the negative widths crop more than ", most_extra_lines, " computed ones; pad ",
       "floats, or pad one axis at a time");
}

}  // namespace ndpad
