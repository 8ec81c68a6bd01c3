// The unit of work in a border pass: some parallel lines along the padded axis.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/simd.hpp"
#include "cpu/threads.hpp"
#include "plan/pad_plan.hpp"

namespace ndpad::cpu {

// Kernels keep a value for each line on the stack.
inline constexpr std::int64_t most_line_values = 8192;  // In bytes.
constexpr std::int64_t most_lines(std::int64_t element_size) {
  return most_line_values / std::max<std::int64_t>(element_size, 8);
}

// std::array would zero complex numbers on every call.
template <class T, std::size_t count>
class Uninitialized {
 public:
  Uninitialized() {}  // NOLINT(modernize-use-equals-default): the union deletes the default.
  T& operator[](std::int64_t index) { return values_[index]; }

 private:
  union {
    alignas(64) T values_[count];  // NOLINT(modernize-avoid-c-arrays)
  };
};

// Pass it by reference. A copy on the stack is loaded in vectors just after its fields were
// stored one by one, which stalls for as long as a small batch takes.
struct Lines {
  std::byte* first;   // Cell 0 of line 0.
  std::int64_t step;  // To the next cell of a line.
  std::int64_t count;
  std::int64_t stride;  // To the next line.

  [[nodiscard]] Lines from(std::int64_t cell) const {
    return {first + cell * step, step, count, stride};
  }

  // Whether the lines are the few channels of adjacent pixels, and so form one contiguous span.
  [[nodiscard]] bool are_channels(std::int64_t element_size) const {
    return stride == element_size && step == count * element_size && count < 16;
  }

  // Whether vectors should hold one cell each of neighbouring lines.
  [[nodiscard]] bool side_by_side(std::int64_t element_size) const {
    return stride == element_size && count >= 4;
  }
};

// The first cell of a border, in a line whose cell 0 is the input's first.
inline std::int64_t border_start(const BorderPass& pass, const ComputedBorder& border) {
  return border.is_before ? -border.count : pass.along.size;
}

// Calls visit(line, cell, stride, step) for `cells` cells of each line, in any order. Where a
// stride is the element size, it is a constant to the compiler, which lets the inner loop
// vectorise.
template <std::int64_t size, class Visitor>
[[gnu::always_inline]] inline void for_each_cell(Lines lines, std::int64_t cells, Visitor visit) {
  if (lines.side_by_side(size)) {
    for (std::int64_t cell = 0; cell < cells; ++cell) {
      NDPAD_INDEPENDENT
      for (std::int64_t line = 0; line < lines.count; ++line) visit(line, cell, size, lines.step);
    }
  } else if (lines.step == size && cells >= 8) {
    for (std::int64_t line = 0; line < lines.count; ++line) {
      NDPAD_INDEPENDENT
      for (std::int64_t cell = 0; cell < cells; ++cell) visit(line, cell, lines.stride, size);
    }
  } else if (cells < 8) {
    for (std::int64_t cell = 0; cell < cells; ++cell) {
      NDPAD_INDEPENDENT
      for (std::int64_t line = 0; line < lines.count; ++line) {
        visit(line, cell, lines.stride, lines.step);
      }
    }
  } else {
    for (std::int64_t line = 0; line < lines.count; ++line) {
      for (std::int64_t cell = 0; cell < cells; ++cell) {
        visit(line, cell, lines.stride, lines.step);
      }
    }
  }
}

// Calls visit(line, address of its cell 0).
template <std::int64_t size, class Visitor>
[[gnu::always_inline]] inline void for_each_line(Lines lines, Visitor visit) {
  for_each_cell<size>(lines, 1, [&](auto line, auto /*cell*/, auto stride, auto /*step*/) {
    visit(line, lines.first + line * stride);
  });
}

// Cuts a pass into Lines and divides them among threads.
class Batches {
 public:
  // `cost` is the time that one line takes, in bytes that could be copied meanwhile.
  Batches(const BorderPass& pass, std::int64_t element_size, std::int64_t cost);

  [[nodiscard]] int workers() const { return load_.workers; }
  void limit_workers(std::int64_t most) {
    load_.workers = static_cast<int>(std::min<std::int64_t>(load_.workers, most));
  }

  // Calls visit(lines, worker) on them all.
  template <class Visitor>
  void for_each(std::byte* output, const Visitor& visit) const {
    for_each_batch([&](std::int64_t batch, int worker) { visit(at(output, batch), worker); });
  }

  // Calls visit(lines, a cell for each of them, worker). The cells have a stride for each axis of
  // the pass's `across`.
  template <class Visitor>
  void for_each(std::byte* output, std::byte* cells, std::span<const std::int64_t> strides,
                const Visitor& visit) const {
    for_each_batch([&](std::int64_t batch, int worker) {
      visit(at(output, batch), cells_at(cells, strides, batch), worker);
    });
  }

 private:
  template <class Visitor>
  void for_each_batch(const Visitor& visit) const {
    parallel_for(load_, [&](std::int64_t task, int worker) {
      const std::int64_t end = std::min((task + 1) * per_task_, count_);
      for (std::int64_t batch = task * per_task_; batch < end; ++batch) visit(batch, worker);
    });
  }

  // stride(i) gives the stride of axis i of `across`.
  template <class Stride>
  [[nodiscard]] Lines locate(std::byte* first, std::int64_t step, Stride stride,
                             std::int64_t batch) const;
  [[nodiscard]] Lines at(std::byte* output, std::int64_t batch) const;
  [[nodiscard]] Lines cells_at(std::byte* cells, std::span<const std::int64_t> strides,
                               std::int64_t batch) const;

  const BorderPass& pass_;
  std::size_t lane_axis_;  // The one of `across` that a batch runs along.
  std::int64_t lanes_;
  std::int64_t per_row_;
  std::int64_t count_;
  std::int64_t per_task_;
  Workload load_{};
};

// For a batch with too few lines to keep the threads busy: calls visit(first, count) on stretches
// of `cells` cells, which cost as in Batches.
template <class Visitor>
void for_each_stretch(std::int64_t cells, std::int64_t cost, const Visitor& visit) {
  const int workers = workers_for(cells * cost / reuse_penalty);
  if (workers == 1) {
    visit(0, cells);
    return;
  }
  const std::int64_t size = cells / (std::int64_t{4} * workers) + 1;
  parallel_for({ceil_div(cells, size), workers, cells * cost},
               [&](std::int64_t task, int /*worker*/) {
                 visit(task * size, std::min(size, cells - task * size));
               });
}

}  // namespace ndpad::cpu
