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

constexpr const LayerFamily* find_layer(std::string_view layer) {
  for (const LayerFamily& family : layer_families) {
    if (!layer.starts_with(family.name)) continue;
    const std::string_view suffix = layer.substr(family.name.size());
    if (suffix == "1d" || suffix == "2d" || suffix == "3d") return &family;
  }
  return nullptr;
}

// The axes that a layer such as "ZeroPad2d" pads.
constexpr std::size_t layer_axes(std::string_view layer) { return layer[layer.size() - 2] - '0'; }

}  // namespace ndpad::calculator
