#include "plan/chunked_axis.hpp"

#include <algorithm>
#include <cstdlib>

#include "rules/index_map.hpp"
#include "rules/modes.hpp"

namespace ndpad {
namespace {

using std::int64_t;

// The widths that show just `count` cells from `position` on, where the input has `size` cells.
Widths selecting(int64_t position, int64_t count, int64_t size) {
  return {-position, position + count - size};
}

}  // namespace

ChunkedAxis::ChunkedAxis(std::span<const int64_t> sizes) {
  for (const int64_t cells : sizes) starts_.push_back(size() + cells);
}

int64_t ChunkedAxis::chunk_of(int64_t cell) const {
  return std::upper_bound(starts_.begin(), starts_.end(), cell) - starts_.begin() - 1;
}

std::vector<ChunkRead> ChunkedAxis::reads(int64_t begin, int64_t end) const {
  std::vector<ChunkRead> found;
  while (begin < end) {
    const int64_t chunk = chunk_of(begin);
    const int64_t stop = std::min(end, starts_[chunk + 1]);
    found.push_back({chunk, begin - starts_[chunk], stop - starts_[chunk]});
    begin = stop;
  }
  return found;
}

ChunkPad ChunkedAxis::in_body(int64_t position, int64_t count, int64_t stride) const {
  const int64_t lead = (stride - position % stride) % stride;
  if (lead >= count) return {0, count, Mode::constant, {count, 0}, false, {}};
  const int64_t first = (position + lead) / stride;
  const int64_t left = starts_[chunk_of(first) + 1] - first;
  const int64_t cells = std::min(left, (count - lead - 1) / stride + 1);
  const int64_t covered = (cells - 1) * stride + 1;
  const int64_t trail = std::min(count - lead - covered, stride - 1);
  return {0,     lead + covered + trail,     Mode::constant, {lead, trail},
          false, reads(first, first + cells)};
}

ChunkPad ChunkedAxis::in_border(Mode mode, int64_t position, int64_t count) const {
  const int side = position < 0 ? -1 : 1;
  if (!reads_input({1, mode}) || is_statistic(mode)) {
    return {side, count, mode, {count, 0}, false, {}};
  }
  const int64_t edge = position < 0 ? 0 : size() - 1;
  if (mode == Mode::edge) return {side, count, mode, {-1, count}, false, reads(edge, edge + 1)};
  if (mode == Mode::linear_ramp) {
    return {side, count, mode, selecting(position - edge, count, 1), false, reads(edge, edge + 1)};
  }
  // Within one chunk, a pad can span any number of images.
  if (chunk_of(0) == chunk_of(size() - 1) && !is_pole(mode) && count > size() / 2) {
    return {side, count, mode, selecting(position, count, size()), false, reads(0, size())};
  }
  return in_image(mode, position, count);
}

ChunkPad ChunkedAxis::in_image(Mode mode, int64_t position, int64_t count) const {
  const int side = position < 0 ? -1 : 1;
  const Segment image = (alters_images(mode) ? image_at : segment_at)(mode, size(), position);
  if (image.step == 0) return {side, count, Mode::edge, {-1, count}, false, reads(0, 1)};
  const bool mirrored = image.step < 0;
  const int64_t chunk = chunk_of(image.source);
  count =
      std::min({count, image.length,
                mirrored ? image.source + 1 - starts_[chunk] : starts_[chunk + 1] - image.source});
  const int64_t begin = mirrored ? image.source + 1 - count : image.source;
  std::vector<ChunkRead> cells = reads(begin, begin + count);
  if (!is_odd(mode) && !is_wall(mode)) {
    return {side,
            count,
            mode == Mode::antisymmetric ? mode : Mode::symmetric,
            selecting(mirrored ? count : 0, count, count),
            mirrored && is_pole(mode),
            std::move(cells)};
  }
  // An odd image depends only on its lap, its source and the two ends, so a shorter axis of just
  // those has the same one. The first lap needs only the end that it is reflected about.
  // So it is with a wall, but only the later laps of `dirichlet` need the ends.
  const bool has_ends = is_odd(mode) || (mode == Mode::dirichlet && std::abs(image.lap) > 1);
  const int64_t has_first = has_ends && image.lap != 1 ? 1 : 0;
  const int64_t has_last = has_ends && image.lap != -1 ? 1 : 0;
  if (has_first != 0) cells.insert(cells.begin(), reads(0, 1).front());
  if (has_last != 0) cells.push_back(reads(size() - 1, size()).front());
  const int64_t shorter = has_first + count + has_last;
  const int64_t start = image.lap * lap_length(mode, shorter) + (mirrored ? has_last : has_first);
  ChunkPad pad{side, count, mode, selecting(start, count, shorter), false, std::move(cells)};
  if (mode == Mode::neumann) {
    pad.missing = std::abs(position - image.source) - std::abs(start - (mirrored ? count - 1 : 0));
  }
  return pad;
}

std::vector<std::vector<ChunkPad>> ChunkedAxis::cut(const AxisSpec& spec, int64_t interior,
                                                    int64_t longest) const {
  const int64_t stride = size() > 1 ? interior + 1 : 1;
  const int64_t spread = size() > 1 ? (size() - 1) * stride + 1 : size();
  const int64_t end = spread + spec.after.width;
  std::vector<std::vector<ChunkPad>> chunks;
  int64_t room = 0;  // In the last chunk.
  for (int64_t position = -spec.before.width; position < end;) {
    const int64_t stop = std::min(end, position < 0 ? 0 : position < spread ? spread : end);
    const int64_t count = std::min(longest, stop - position);
    ChunkPad pad = position < 0        ? in_border(spec.before.mode, position, count)
                   : position < spread ? in_body(position, count, stride)
                                       : in_border(spec.after.mode, position, count);
    if (pad.count > room || (pad.side == 0 && stride == 1)) {
      chunks.emplace_back();
      room = longest;
    }
    position += pad.count;
    room = position == stop ? 0 : room - pad.count;
    chunks.back().push_back(std::move(pad));
  }
  return chunks;
}

}  // namespace ndpad
