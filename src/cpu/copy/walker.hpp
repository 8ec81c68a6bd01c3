// Descends through the axes of a plan until it reaches blocks that a kernel can write in one call.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/copy/schedule.hpp"

namespace ndpad::cpu {

class Walker {
 public:
  // Where a block is read and written. With a `fill`, it lies in a constant border of an outer
  // axis.
  struct Place {
    const std::byte* source;
    std::byte* target;
    const Pattern* fills;  // The fills of the block's channel.
    int fill = no_fill;
  };

  // Only programs read beyond the cells that they need, and they stay within `readable`.
  Walker(const Course& course, std::span<const std::byte> readable, Stores stores)
      : course_(course), readable_(readable), stores_(stores) {}

  // Writes the elements [first, last) of one block.
  void part(std::size_t level, Place place, std::int64_t first, std::int64_t last) const;

  // Writes the indices [begin, end) of a block's first axis.
  void range(std::size_t level, Place place, const Runs& runs, std::int64_t begin,
             std::int64_t end) const;

  // Writes a run of a block's first axis, which starts at `index`.
  void one_run(std::size_t level, Place place, const Run& run, std::int64_t index) const;

  // The first block of such a run.
  [[nodiscard]] Place enter(std::size_t level, Place place, const Run& run,
                            std::int64_t index) const {
    const CopyAxis& axis = course_.axes[level];
    return {place.source + run.source * axis.in_stride, place.target + index * axis.out_stride,
            place.fills + index * fills_stride(level), std::max(place.fill, run.fill)};
  }

 private:
  [[nodiscard]] std::int64_t fills_stride(std::size_t level) const {
    return course_.axes[level].picks_fill ? course_.fills_per_channel : 0;
  }

  [[nodiscard]] inline bool has_plain_rows(std::size_t level) const;
  inline void row(const Place& place, const Runs& runs, std::int64_t index) const;
  void spread(std::size_t level, Place place, std::int64_t count) const;
  void blocks(std::size_t level, Place place, std::int64_t step, std::int64_t count) const;
  [[nodiscard]] inline bool adjacent_blocks(std::size_t level, Place place, std::int64_t step,
                                            std::int64_t count) const;
  [[nodiscard]] inline bool filled_blocks(std::size_t level, Place place, std::int64_t count) const;
  [[nodiscard]] inline bool replays(std::size_t level, Place place) const;
  [[nodiscard]] inline bool takes_sheets(std::size_t level, Place place) const;
  inline void replay(std::size_t level, Place place, std::int64_t step, std::int64_t count,
                     std::span<const Run> runs, std::int64_t bytes) const;

  Course course_;
  std::span<const std::byte> readable_;
  Stores stores_;
};

}  // namespace ndpad::cpu
