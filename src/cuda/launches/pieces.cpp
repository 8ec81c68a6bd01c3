// Pieces as launches.
#include "cuda/pieces.hpp"

#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>

#include "cuda/kernels/pieces_map.hpp"
#include "cuda/launches/launch.hpp"
#include "cuda/runtime.hpp"

namespace ndpad::cuda {
namespace {

// Larger fills would leave too little of a table for the pieces.
constexpr std::int64_t most_fill_bytes = 8192;

class PiecePlanner {
 public:
  PiecePlanner(const Pieces& pieces, const std::byte* output) : pieces_(pieces), frame_(pieces) {
    std::int64_t bits = frame_.element_size | reinterpret_cast<std::intptr_t>(output);
    if (end_of(pieces.list.size()) > 1) bits |= pieces.step;
    std::int64_t out_span = std::abs(pieces.step) * end_of(pieces.list.size());
    for (std::size_t piece = 0; piece < pieces.list.size(); ++piece) {
      bits |= reinterpret_cast<std::intptr_t>(pieces.list[piece].source);
      std::int64_t in_span = frame_.element_size;
      for (const Frame::Axis& level : frame_.axes) {
        const auto [size, out_size, shift, in_stride] = pieces.at(piece, level.index);
        bits |= (size > 1 ? in_stride : 0) | (out_size > 1 ? level.out_stride : 0);
        in_span += std::max<std::int64_t>(size - 1, 0) * std::abs(in_stride);
        if (piece == 0) out_span += (out_size - 1) * std::abs(level.out_stride);
        largest_ = std::max({largest_, 2 * std::min(size, INT64_MAX / 2), shift, -1 - shift});
      }
      largest_ = std::max(largest_, in_span);
    }
    largest_ = std::max({largest_, out_span, pieces.bytes});
    unit_ = alignment_of(bits);
    fill_period_ = std::lcm(unit_, pieces.dtype.size);
  }

  [[nodiscard]] std::int64_t fill_bytes() const {
    return divide_up(std::ssize(frame_.fills) * fill_period_, vector_bytes) * vector_bytes;
  }

  [[nodiscard]] std::vector<Launch> launches(const Tuning& tuning) const {
    // An index and a shift must add up within the range.
    if (largest_ >= tuning.narrow_limit / 2 || frame_.axes.size() >= FewPieces::most_levels) {
      return launches_of<BroadPieces>();
    }
    const bool are_few = std::ssize(pieces_.list) <= capacity<FewPieces>();
    return are_few ? launches_of<FewPieces>() : launches_of<ManyPieces>();
  }

 private:
  // Where the first `count` pieces end, along the axis that joins them.
  [[nodiscard]] std::int64_t end_of(std::size_t count) const {
    return pieces_.list[count - 1].begin +
           (pieces_.axis ? pieces_.at(count - 1, *pieces_.axis).out_size : 1);
  }

  template <class Map>
  [[nodiscard]] std::int64_t record_bytes() const {
    return divide_up(8 + sizeof(Map::units) * (1 + 3 * frame_.axes.size()), 8) * 8;
  }

  template <class Map>
  [[nodiscard]] std::int64_t capacity() const {
    return (static_cast<std::int64_t>(sizeof(Map::table)) - fill_bytes()) / record_bytes<Map>();
  }

  template <class Map>
  [[nodiscard]] std::vector<Launch> launches_of() const {
    std::vector<Launch> all;
    const std::size_t most = capacity<Map>();
    for (std::size_t first = 0; first < pieces_.list.size(); first += most) {
      const std::size_t last = std::min(first + most, pieces_.list.size());
      Map map{};
      describe_levels(map, end_of(last) - pieces_.list[first].begin);
      fill_table(map, first, last);
      all.emplace_back(pieces_entry<Map>(unit_),
                       divide_up(map.units, block_threads * vector_bytes / unit_), map,
                       Places{{}, {Place::Buffer::output, pieces_.target_offset(first)}});
    }
    return all;
  }

  template <class Map>
  void describe_levels(Map& map, std::int64_t joined_size) const {
    using Index = decltype(map.units);
    map.units = frame_.element_size / unit_;
    map.element = Divisor<Index>(frame_.element_size / unit_);
    const auto add = [&](std::int64_t size, std::int64_t stride, int field,
                         const Frame::Axis& axis) {
      map.units *= size;
      map.levels[map.rank++] = {
          Divisor<Index>(size), static_cast<Index>(stride), field, {axis.before, axis.after}};
    };
    bool has_join = pieces_.axis.has_value();
    const auto add_join_below = [&](std::int64_t stride) {
      if (has_join || std::abs(pieces_.step) >= stride) return;
      has_join = true;
      map.join = map.rank;
      add(joined_size, pieces_.step, -1, {});
    };
    for (std::size_t level = frame_.axes.size(); level-- > 0;) {
      const Frame::Axis& axis = frame_.axes[level];
      add_join_below(std::abs(axis.out_stride));
      const bool joins = axis.index == pieces_.axis;
      if (joins) map.join = map.rank;
      if (pieces_.spec.fill && pieces_.spec.fill->axis == axis.index) map.channels = map.rank;
      add(joins ? joined_size : pieces_.at(0, axis.index).out_size, axis.out_stride,
          static_cast<int>(1 + 3 * level), axis);
    }
    add_join_below(INT64_MAX);
  }

  template <class Map>
  void fill_table(Map& map, std::size_t first, std::size_t last) const {
    using Index = decltype(map.units);
    map.pieces = last - first;
    map.record_bytes = record_bytes<Map>();
    map.fills_offset = map.table.size() - fill_bytes();
    map.fill_units = Divisor<Index>(fill_period_ / unit_);
    for (std::int64_t i = 0; i < std::ssize(frame_.fills) * fill_period_; ++i) {
      map.table[map.fills_offset + i] =
          frame_.fills[i / fill_period_].bytes()[i % pieces_.dtype.size];
    }
    for (std::size_t piece = first; piece < last; ++piece) {
      std::byte* next = &map.table[(piece - first) * map.record_bytes];
      const auto put = [&](auto value) {
        std::memcpy(std::exchange(next, next + sizeof(value)), &value, sizeof(value));
      };
      const std::int64_t begin = pieces_.list[piece].begin - pieces_.list[first].begin;
      put(reinterpret_cast<std::uintptr_t>(pieces_.list[piece].source));
      put(static_cast<Index>(begin));
      for (const Frame::Axis& level : frame_.axes) {
        const PieceAxis& axis = pieces_.at(piece, level.index);
        put(static_cast<Index>(axis.size));
        put(static_cast<Index>(axis.shift + (level.index == pieces_.axis ? begin : 0)));
        put(static_cast<Index>(axis.in_stride));
      }
    }
  }

  const Pieces& pieces_;
  Frame frame_;
  std::int64_t largest_ = 0;  // The largest number that an index has to hold.
  std::int64_t unit_ = 1;
  std::int64_t fill_period_ = 1;
};

}  // namespace

void run_pieces(const Pieces& pieces, std::byte* output, Stream stream, const Tuning& tuning) {
  if (pieces.list.empty()) return;
  if (maps_each_axis(pieces.spec)) {
    if (const PiecePlanner planner(pieces, output); planner.fill_bytes() <= most_fill_bytes) {
      const std::vector<Launch> launches = planner.launches(tuning);
      return on_device(stream.device, [&] {
        for (const Launch& launch : launches) {
          enqueue(launch, {nullptr, output + launch.at.target.offset, nullptr, nullptr}, stream);
        }
      });
    }
  }
  std::vector<Executable> plans;
  for (std::size_t piece = 0; piece < pieces.list.size(); ++piece) {
    plans.emplace_back(pieces.plan(piece, Device::cuda), tuning);
  }
  for (std::size_t piece = 0; piece < plans.size(); ++piece) {
    plans[piece].run({pieces.list[piece].source, output + pieces.target_offset(piece)}, stream);
  }
}

void with_scratch(std::int64_t bytes, Stream stream, const std::function<void(void*)>& work) {
  if (bytes == 0) return work(nullptr);
  on_device(stream.device, [&] {
    void* const memory = allocate(bytes, stream);
    then_undo([&] { work(memory); }, [&] { release(memory, stream); });
  });
}

}  // namespace ndpad::cuda
