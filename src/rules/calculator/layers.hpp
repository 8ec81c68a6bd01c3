// PyTorch's padding layers. Each calls F.pad in one mode, and comes as 1d, 2d and 3d.
#pragma once

#include <array>
#include <string_view>

namespace ndpad::calculator {

struct LayerFamily {
  std::string_view name;
  std::string_view mode;
};

inline constexpr std::array<LayerFamily, 5> layer_families{{
    {"ZeroPad", "constant"},
    {"ConstantPad", "constant"},
    {"ReflectionPad", "reflect"},
    {"ReplicationPad", "replicate"},
    {"CircularPad", "circular"},
}};

// The axes that a layer such as "ZeroPad2d" pads.
constexpr std::size_t layer_axes(std::string_view layer) { return layer[layer.size() - 2] - '0'; }

}  // namespace ndpad::calculator
