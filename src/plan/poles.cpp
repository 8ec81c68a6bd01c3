#include "plan/poles.hpp"

#include <algorithm>

#include "rules/corners.hpp"
#include "rules/modes.hpp"

namespace ndpad {
namespace {

// Adds a box whose longitudes are all read from the opposite side of the globe.
void add_across_the_globe(std::vector<BoxCopy>& copies, Box box, Device device) {
  const std::size_t lon = *box.spec.lon_axis;
  const AxisMap map = box.map(lon);
  const std::int64_t half = map.size / 2;
  auto& [before, after] = box.spec.axes[lon];
  if (half > 0 && (map.body_begin() == 0 || before.mode == Mode::wrap) &&
      (map.body_end() == map.out_size || after.mode == Mode::wrap)) {
    const std::int64_t shift = before.width % map.size - half;
    before = {shift, Mode::wrap};
    after = {map.out_size - map.size - shift, Mode::wrap};
    return box.add_to(copies, device);
  }
  std::int64_t index = 0;
  for (Run run : Runs(map, 0, map.out_size)) {
    const std::int64_t end = index + run.count;
    if (run.kind == Run::Kind::fill) box.cut(lon, index, end).add_to(copies, device);
    if (run.kind == Run::Kind::repeat) box.run(lon, index, run).add_to(copies, device);
    // A copy breaks where it passes the end of the axis.
    for (std::int64_t source = run.source; run.kind == Run::Kind::copy && index < end;) {
      run.source = (source + half) % map.size;
      const std::int64_t room = run.step < 0 ? run.source + 1 : map.size - run.source;
      run.count = run.step == 0 ? end - index : std::min(end - index, room);
      box.run(lon, index, run).add_to(copies, device);
      index += run.count;
      source += run.step * run.count;
    }
    index = end;
  }
}

// The output indices that are not beyond a pole.
std::pair<std::int64_t, std::int64_t> inner_range(const AxisMap& map) {
  return {is_pole(map.before.mode) ? map.body_begin() : 0,
          is_pole(map.after.mode) ? map.body_end() : map.out_size};
}

}  // namespace

Box between_poles(const Box& whole) {
  const std::size_t lat = *pole_axis(whole.spec);
  const auto [begin, end] = inner_range(whole.map(lat));
  return whole.cut(lat, begin, end);
}

void add_pole_borders(std::vector<BoxCopy>& copies, const Box& whole, Device device) {
  const std::size_t lat = *pole_axis(whole.spec);
  const AxisMap map = whole.map(lat);
  const auto add = [&](std::int64_t index, std::int64_t end) {
    for (const Run& run : Runs(map, index, end)) {
      const Box box = whole.run(lat, index, run);
      if (run.step < 0) {
        add_across_the_globe(copies, box, device);
      } else {
        box.add_to(copies, device);
      }
      index += run.count;
    }
  };
  const auto [begin, end] = inner_range(map);
  add(0, begin);
  add(end, map.out_size);
}

}  // namespace ndpad
