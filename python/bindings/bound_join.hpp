// A Join as Python holds it, with the items and slots that it refers to.
#pragma once

#include <memory>
#include <optional>

#include "api/batch.hpp"
#include "cpu/platform.hpp"
#include "cpu/threads.hpp"
#include "described.hpp"
#include "python.hpp"
#include "rules/shape.hpp"

namespace ndpad::python {

struct BoundSlots {
  std::shared_ptr<const Items> items;
  std::shared_ptr<const Slots> slots;
};

struct BoundJoin {
  BoundSlots kept;
  Join join;

  // `out` is the layout of memory that is not new.
  [[nodiscard]] View checked(std::uintptr_t address, const std::optional<Strided>& out) const {
    if (!out) return {pointer(address), join.layout()};
    View view{pointer(address), to_layout(join.layout().dtype, *out)};
    join.check(view);
    return view;
  }

  void run(std::uintptr_t address, const std::optional<Strided>& out, int threads,
           std::uintptr_t openmp, bool may_be_file = true) const {
    const View view = checked(address, out);
    if (out && may_be_file) join.check_aliases(view);
    const std::int64_t bytes = dense_bytes(view.layout.shape, view.layout.dtype.size);
    std::optional<ReleasedGil> released;
    if (bytes >= bytes_worth_releasing_gil) released.emplace();
    if (!out && threads != 0) cpu::prefer_huge_pages(view.data, static_cast<std::size_t>(bytes));
    const cpu::HostScope host({threads, reinterpret_cast<cpu::OpenMpParallel>(pointer(openmp))});
    join.run(view);
  }

  void launch(std::uintptr_t address, const std::optional<Strided>& out, int device,
              std::uintptr_t stream) const {
    const View view = checked(address, out);
    const ReleasedGil released;
    join.run(view, cuda::Stream{device, pointer(stream)});
  }
};

}  // namespace ndpad::python
