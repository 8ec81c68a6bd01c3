#include "plan/runs.hpp"

#include <algorithm>

#include "rules/index_map.hpp"
#include "rules/modes.hpp"

namespace ndpad {

std::int64_t AxisMap::body_begin() const { return std::clamp<std::int64_t>(shift, 0, out_size); }

std::int64_t AxisMap::body_end() const {
  return std::clamp<std::int64_t>(shift + size, 0, out_size);
}

Runs::Runs(const AxisMap& axis, std::int64_t begin, std::int64_t end) {
  const std::int64_t body_begin = std::clamp(axis.body_begin(), begin, end);
  const std::int64_t body_end = std::clamp(axis.body_end(), begin, end);
  add_border(axis.before, axis.size, begin - axis.shift, body_begin - begin);
  add_body(axis, body_begin - axis.shift, body_end - body_begin);
  add_border(axis.after, axis.size, body_end - axis.shift, end - body_end);
}

void Runs::add_body(const AxisMap& axis, std::int64_t position, std::int64_t count) {
  const auto add = [&](Run::Kind kind, std::int64_t cells, std::int64_t source) {
    if (cells == 0) return;
    const bool fills = kind == Run::Kind::fill;
    runs_[size_++] = {kind, static_cast<std::int8_t>(fills ? 0 : 1),
                      fills ? axis.before.fill : no_fill, cells, source};
    position += cells;
    count -= cells;
  };
  if (axis.gap == 0) return add(Run::Kind::copy, count, position);
  const std::int64_t step = axis.gap + 1;
  add(Run::Kind::fill, std::min((step - position % step) % step, count), 0);
  add(Run::Kind::spread, count / step * step, position / step);
  add(Run::Kind::copy, std::min<std::int64_t>(count, 1), position / step);
  add(Run::Kind::fill, count, 0);
}

void Runs::add_border(Border border, std::int64_t size, std::int64_t position, std::int64_t count) {
  if (count == 0) return;
  if (border.fill != no_fill) {
    runs_[size_++] = {Run::Kind::fill, 0, border.fill, count, 0};
    return;
  }
  const std::int64_t lap = lap_length(border.mode, size);
  const std::int64_t laps = laps_per_period(border.mode);
  const bool repeats = !repeats_edge_cell(border.mode, size) && count / laps > lap;
  const std::int64_t copied = repeats ? lap * laps : count;
  for (std::int64_t done = 0; done < copied;) {
    const Segment segment =
        (alters_images(border.mode) ? image_at : segment_at)(border.mode, size, position + done);
    const std::int64_t length = std::min(segment.length, copied - done);
    runs_[size_++] = {Run::Kind::copy, static_cast<std::int8_t>(segment.step), no_fill, length,
                      segment.source};
    done += length;
  }
  if (repeats) runs_[size_++] = {Run::Kind::repeat, 0, no_fill, count - copied, copied};
}

}  // namespace ndpad
