// What the operating system provides. All Linux-only calls are behind this file.
#pragma once

#include <cstddef>

namespace ndpad::cpu {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

// Within the affinity mask and the cgroup's quota.
int usable_cores();

// Memory aligned to huge pages, or null if the machine does not have that much.
void* map_pages(std::size_t bytes);
void unmap_pages(void* address, std::size_t bytes);

// Asks for huge pages where they fit in a range that something else allocated.
void prefer_huge_pages(void* address, std::size_t bytes);

}  // namespace ndpad::cpu
