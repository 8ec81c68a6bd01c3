// torch.nn.functional.pad: one flat tuple, last axis first.
#pragma once

#include "calculator/dialects/torch_limits.hpp"
#include "calculator/layers.hpp"

namespace ndpad::calculator::in_torch {

inline constexpr std::array<ModeName, 4> modes{{
    {"constant", Mode::constant},
    {"reflect", Mode::reflect},
    {"replicate", Mode::edge},
    {"circular", Mode::wrap},
}};

inline void check_flat(const PadArgument& pad) {
  if (pad.form == Form::list) return;
  throw Rejection(
      join("TypeError: pad(): argument 'pad' (position 2) must be tuple of ints, ",
           pad.form == Form::number ? "not int" : "but found element of type tuple at pos 0"),
      "Give one flat tuple that starts at the last axis: (left, right, top, bottom, ...).");
}

inline AxisWidths read(const Call& call) {
  check_flat(call.pad);
  try {
    return torch::widths_by_axis(call.shape.size(), call.pad.values);
  } catch (const torch::RuntimeError& error) {
    refuse(error.what(),
           call.pad.values.size() % 2 != 0
               ? "Give two values for each axis, last axis first: (left, right, top, bottom, ...)."
               : join("Give at most ", 2 * call.shape.size(), " values, two for each axis."));
  }
}

inline std::size_t pairs_for(const AxisWidths& widths, Mode mode) {
  const std::size_t rank = widths.size();
  const std::size_t needed = widths.end() - std::find_if(widths.begin(), widths.end(), changes);
  const std::size_t least = mode != Mode::constant && rank > 2 ? rank - 2 : 1;
  return std::min(std::max(needed, least), rank);
}

inline PadArgument write(const AxisWidths& widths, Mode mode) {
  PadArgument pad;
  for (std::size_t pair = 0; pair < pairs_for(widths, mode); ++pair) {
    const auto [before, after] = widths[widths.size() - 1 - pair];
    pad.values.insert(pad.values.end(), {before, after});
  }
  return pad;
}

inline void check_layer(const Call& call) {
  if (!call.pad.layer.starts_with("Circular")) return;
  const std::size_t axes = layer_axes(call.pad.layer);
  const std::size_t rank = call.shape.size();
  if (rank == axes + 1 || rank == axes + 2) return;
  throw Rejection(
      join("ValueError: expected ", axes + 1, "D or ", axes + 2, "D input (got ", rank, "D input)"),
      join(call.pad.layer, " takes a ", axes + 1, "D or ", axes + 2, "D input."));
}

inline Accepted run(const Call& call) {
  check_layer(call);
  check_flat(call.pad);
  const Mode mode =
      known_mode(modes, call, "NotImplementedError: Unrecognised padding mode " + call.mode);
  const AxisWidths widths = read(call);
  const auto release = std::find(versions.begin(), versions.end(), call.version) - versions.begin();
  const Request request{call.shape, widths, summed(call.shape, widths), call.pad.values.size() / 2,
                        static_cast<Release>(release)};
  if (mode != Mode::constant && (!call.pad.fill.empty() || call.pad.has_other_values)) {
    refuse(join("Padding mode \"", call.mode, "\" doesn't take in value argument"),
           "Only mode constant takes a value other than 0.");
  }
  if (mode != Mode::constant) check_rank(request);
  if (mode == Mode::wrap) return {request.output, check_circular(request) ? "" : wrap_rule};
  for (const std::int64_t value : call.pad.values) {
    if (value < -(std::int64_t{1} << 62)) {
      refuse("SymIntArrayRef expected to contain only concrete integers",
             "Values must be at least -2^62.");
    }
  }
  if (mode == Mode::constant) {
    check_constant(request);
  } else {
    check_reflect_or_replicate(request, mode);
  }
  // Older versions return a negative size if the batch is empty.
  const bool negative =
      std::any_of(request.output.begin(), request.output.end(), [](auto size) { return size < 0; });
  return {request.output, negative ? below_zero_rule : ""};
}

inline void label(const Call& call, std::size_t axis, AxisChange& change) {
  const std::size_t pair = call.shape.size() - 1 - axis;
  if (2 * pair >= call.pad.values.size()) return;
  change.before.position = 2 * pair;
  change.after.position = 2 * pair + 1;
  change.before.name = pair < 3 ? side_names[2 * pair] : "before";
  change.after.name = pair < 3 ? side_names[2 * pair + 1] : "after";
  if (pair < 3) change.name = "WHD"[pair];
}

inline constexpr Dialect dialect{
    .name = "torch",
    .title = "PyTorch",
    .imports = "import torch.nn.functional as F",
    .order = "left, right, top, bottom, ..., from the last axis; or a layer, such as ZeroPad2d(1)",
    .versions = versions,
    .modes = modes,
    .read = read,
    .write = write,
    .run = run,
    .code =
        [](const Call& call, const std::string& input) {
          return python_call("F.pad", input, to_string(call.pad), call.mode, "value",
                             call.pad.fill);
        },
    .crops_first = [](Mode mode) { return mode == Mode::wrap; },
    .label = label,
    .needs_new_axis =
        [](const AxisWidths& widths, Mode mode) {
          return mode != Mode::constant && pairs_for(widths, mode) == widths.size();
        },
};

}  // namespace ndpad::calculator::in_torch
