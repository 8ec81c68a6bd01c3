#include "cpu/platform.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <thread>

#ifdef __linux__
#include <sched.h>
#include <sys/sysinfo.h>

#include <fstream>
#include <string>
#endif

namespace ndpad::cpu {
namespace {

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

  // In cgroup v2, every group from the root down to ours can set a quota.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    const std::string group = line.substr(3) + "/";
    for (auto slash = group.find('/'); slash != std::string::npos;
         slash = group.find('/', slash + 1)) {
      std::ifstream limit("/sys/fs/cgroup" + group.substr(0, slash) + "/cpu.max");
      cores = within_quota(cores, limit, limit);
    }
  }
  return cores;
}

// With overcommit on, mmap grants any size and the process is killed while it writes.
bool fits_in_memory(std::size_t bytes) {
  struct sysinfo info {};
  return sysinfo(&info) != 0 || bytes / info.mem_unit <= info.totalram + info.totalswap;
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
