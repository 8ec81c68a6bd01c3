#include "cpu/compute/lines.hpp"

namespace ndpad::cpu {
namespace {

// The fastest axis, unless it is too short to make a batch worth its overhead.
std::size_t choose_lane_axis(const BorderPass& pass, std::int64_t element_size) {
  const std::size_t last = pass.across.size() - 1;
  const LineAxis fastest = pass.across[last];
  const std::int64_t enough = fastest.stride == element_size ? 16 : 8;
  const bool short_batch = fastest.size < enough && fastest.size * pass.along.size < 512;
  std::size_t best = last;
  for (std::size_t i = last;
       short_batch && i-- > 0 && (best == last || pass.across[best].size < 16);) {
    if (pass.across[i].size > pass.across[best].size) best = i;
  }
  return best;
}

}  // namespace

Batches::Batches(const BorderPass& pass, std::int64_t element_size, std::int64_t cost)
    : pass_(pass), lane_axis_(choose_lane_axis(pass, element_size)) {
  std::int64_t lines = 1;
  for (const LineAxis& axis : pass.across) lines *= axis.size;
  const LineAxis lanes = pass.across[lane_axis_];
  const std::int64_t rows = lines / lanes.size;

  // Lines side by side are read best in wide batches. Others are cut so that a batch stays cached.
  const bool side_by_side = lanes.stride == element_size;
  // Threads that share short rows fight over the lines that the prefetcher brings in. Unless
  // the work of a median hides that, such a pass is left for its kernel to split by rows.
  const bool shares_rows = side_by_side && rows == 1 && lanes.size * element_size < 8192;
  const bool hidden = std::ranges::any_of(
      pass.borders, [](const ComputedBorder& border) { return border.side.mode == Mode::median; });
  const int workers = shares_rows && !hidden ? 1 : workers_for(lines * cost / reuse_penalty);
  const std::int64_t fewest = side_by_side ? std::max<std::int64_t>(64 / element_size, 16) : 1;
  const std::int64_t most = side_by_side
                                ? most_lines(element_size)
                                : std::clamp<std::int64_t>(16384 / (std::abs(lanes.stride) + 1), 16,
                                                           most_lines(element_size));
  const std::int64_t share = ceil_div(lanes.size, ceil_div(workers, rows));
  per_row_ = ceil_div(lanes.size, std::clamp(share, fewest, most));
  lanes_ = ceil_div(ceil_div(lanes.size, per_row_), fewest) * fewest;
  per_row_ = ceil_div(lanes.size, lanes_);
  count_ = rows * per_row_;
  per_task_ = ceil_div(count_, std::int64_t{8} * workers);
  const std::int64_t tasks = ceil_div(count_, per_task_);
  load_ = {tasks, static_cast<int>(std::min<std::int64_t>(workers, tasks)), lines * cost};
}

template <class Stride>
Lines Batches::locate(std::byte* first, std::int64_t step, Stride stride,
                      std::int64_t batch) const {
  Lines lines{first, step, 0, stride(lane_axis_)};
  for (std::size_t i = pass_.across.size(); i-- > 0;) {
    const LineAxis axis = pass_.across[i];
    const std::int64_t size = i == lane_axis_ ? per_row_ : axis.size;
    std::int64_t index = batch % size;
    batch /= size;
    if (i == lane_axis_) {
      index *= lanes_;
      lines.count = std::min(lanes_, axis.size - index);
    }
    lines.first += index * stride(i);
  }
  return lines;
}

Lines Batches::at(std::byte* output, std::int64_t batch) const {
  const auto stride = [&](std::size_t axis) { return pass_.across[axis].stride; };
  return locate(output + pass_.offset, pass_.along.stride, stride, batch);
}

Lines Batches::cells_at(std::byte* cells, std::span<const std::int64_t> strides,
                        std::int64_t batch) const {
  return locate(
      cells, 0, [&](std::size_t axis) { return strides[axis]; }, batch);
}

}  // namespace ndpad::cpu
