#include <iostream>
#include <ndpad/ndpad.hpp>
#include <vector>

int main() {
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  const ndpad::ConstView grid = ndpad::view(values.data(), {2, 3});

  // Into new memory.
  const ndpad::Spec mirror({{0, 0}, {2, 1}}, ndpad::Mode::reflect);
  const ndpad::Array padded = ndpad::pad(grid, mirror);
  for (const float value : padded.values<float>()) std::cout << value << ' ';
  std::cout << '\n';  // 3 2 1 2 3 2 6 5 4 5 6 5

  // Into your own buffer, with a mode for each side.
  ndpad::Spec mixed({{1, 0}, {0, 0}}, ndpad::Mode::mean);
  mixed.axes[1].after = {.width = 1, .mode = ndpad::Mode::constant, .value = -1};
  std::vector<float> buffer(12);
  ndpad::pad(grid, mixed, ndpad::view(buffer.data(), ndpad::output_shape({2, 3}, mixed)));
  std::cout << buffer[0] << ' ' << buffer[3] << '\n';  // 2.5 -1

  // Checked and compiled once, for many arrays of one layout.
  const ndpad::Plan plan(grid.layout, mirror);
  plan.run(values.data(), buffer.data());
  std::cout << to_string(plan.output_layout().shape) << '\n';  // (2, 6)
}
