#include "cpu/platform.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#include <sys/sysinfo.h>
#endif

namespace ndpad::cpu {
namespace {

// The folders of our cgroup and of those above it, each of which can set a limit. Version 1 has a
// tree for each controller, and version 2 has one whose controller is "".
std::vector<std::string> cgroup_folders(const std::string& root, const std::string& controller) {
  const std::string mark = ":" + controller + ":";
  const std::string tree = root + "/sys/fs/cgroup/" + controller;
  std::vector<std::string> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::size_t found = line.find(mark + "/");
    if (found == std::string::npos) continue;
    const std::string group = line.substr(found + mark.size()) + "/";
    for (auto slash = group.find('/'); slash != std::string::npos;
         slash = group.find('/', slash + 1)) {
      folders.push_back(tree + group.substr(0, slash + 1));
    }
  }
  return folders;
}

std::uint64_t within_limit(std::uint64_t bytes, const std::string& path) {
  std::uint64_t limit = 0;
  return std::ifstream(path) >> limit ? std::min(bytes, limit) : bytes;
}

#ifdef __linux__

// An absent or unlimited quota reads as "max", -1 or nothing.
int within_quota(int cores, std::istream& quota_file, std::istream& period_file) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(quota_file >> quota) || !(period_file >> period) || quota <= 0 || period <= 0) return cores;
  return static_cast<int>(std::min<std::int64_t>(cores, (quota + period - 1) / period));
}

int within_limits(int cores) {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) cores = CPU_COUNT(&mask);

  std::ifstream quota_v1("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream period_v1("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  cores = within_quota(cores, quota_v1, period_v1);

  for (const std::string& folder : cgroup_folders("", "")) {
    std::ifstream limit(folder + "cpu.max");
    cores = within_quota(cores, limit, limit);
  }
  return cores;
}

// With overcommit on, mmap grants any size and the process is killed while it writes.
bool fits_in_memory(std::size_t bytes) {
  // A limit can be raised while we run, so it is read again before a refusal.
  static constinit std::atomic<std::uint64_t> limit = 0;
  struct sysinfo info {};
  if (bytes <= limit || sysinfo(&info) != 0) return true;
  limit = usable_memory(info.totalram * info.mem_unit, info.totalswap * info.mem_unit, "");
  return bytes <= limit;
}

void advise_huge(void* address, std::size_t bytes) { madvise(address, bytes, MADV_HUGEPAGE); }

#else

int within_limits(int cores) { return cores; }
bool fits_in_memory(std::size_t /*bytes*/) { return true; }
void advise_huge(void* /*address*/, std::size_t /*bytes*/) {}

#endif

}  // namespace

void prefer_huge_pages(void* address, std::size_t bytes) {
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(address) % huge_page;
  if (bytes < lead + huge_page) return;
  advise_huge(static_cast<std::byte*>(address) + lead, (bytes - lead) / huge_page * huge_page);
}

int usable_cores() {
  return std::max(1, within_limits(static_cast<int>(std::thread::hardware_concurrency())));
}

std::uint64_t usable_memory(std::uint64_t ram, std::uint64_t swap, const std::string& root) {
  std::uint64_t both = ram + swap;
  for (const std::string& folder : cgroup_folders(root, "")) {
    ram = within_limit(ram, folder + "memory.max");
    swap = within_limit(swap, folder + "memory.swap.max");
  }
  for (const std::string& folder : cgroup_folders(root, "memory")) {
    ram = within_limit(ram, folder + "memory.limit_in_bytes");
    both = within_limit(both, folder + "memory.memsw.limit_in_bytes");
  }
  return std::min(ram + swap, both);
}

void* map_pages(std::size_t bytes) {
  if (!fits_in_memory(bytes)) return nullptr;
  void* mapping =
      mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapping) % huge_page;
  char* aligned = static_cast<char*>(mapping) + lead;
  if (lead != 0) munmap(mapping, lead);
  munmap(aligned + bytes, huge_page - lead);
  prefer_huge_pages(aligned, bytes);
  return aligned;
}

void unmap_pages(void* address, std::size_t bytes) { munmap(address, bytes); }

}  // namespace ndpad::cpu
