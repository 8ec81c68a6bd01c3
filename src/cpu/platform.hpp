// What the operating system provides. All Linux-only calls are behind this file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace ndpad::cpu {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

// Within the affinity mask and the cgroup's quota.
int usable_cores();

// The bytes of the machine's memory and swap that the cgroups' limits leave us. `root` is the
// folder that holds /proc and /sys.
std::uint64_t usable_memory(std::uint64_t ram, std::uint64_t swap, const std::string& root);

// Memory aligned to huge pages, or null if that is more than usable_memory().
void* map_pages(std::size_t bytes);
void unmap_pages(void* address, std::size_t bytes);

// Asks for huge pages where they fit in a range that something else allocated.
void prefer_huge_pages(void* address, std::size_t bytes);

}  // namespace ndpad::cpu
