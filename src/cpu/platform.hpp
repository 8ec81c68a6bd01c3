// What the operating system provides. All Linux-only calls are behind this file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace ndpad::cpu {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

// Whether an environment variable says 0, off, false or no, in any case.
bool is_disabled(const char* variable);

// Within the affinity mask and the cgroup's quota. If OpenMP has bound this thread to its first
// place, the mask is that of all its places.
int usable_cores();

// Gives those cores to a thread that this one has started, and which inherited its binding.
void unbind(std::thread& thread);

// How many of `cores` the cgroups' quotas leave us. `root` is the folder that holds /proc and /sys.
int within_quotas(int cores, const std::string& root);

// The bytes of the machine's memory and swap that the cgroups' limits leave us.
std::uint64_t usable_memory(std::uint64_t ram, std::uint64_t swap, const std::string& root);

// Within usable_memory(). With overcommit on, mmap grants any size, and the process is killed
// while it writes.
bool fits_in_memory(std::size_t bytes);

// Memory aligned to huge pages, or null if it does not fit.
void* map_pages(std::size_t bytes);
void unmap_pages(void* address, std::size_t bytes);

// Asks for huge pages where they fit in a range that something else allocated, unless
// NUMPY_MADVISE_HUGEPAGE is 0.
void prefer_huge_pages(void* address, std::size_t bytes);

// Has malloc give its free pages back to the system, where it can.
void trim_heap();

// Whether an address is in malloc's main heap, where no file is mapped. It needs no system call.
bool is_on_heap(const void* address);

// Addresses that show a part of a file, or of shared memory.
struct FileMapping {
  std::uintptr_t begin;
  std::uintptr_t end;
  std::uintptr_t origin;  // Where the file's first byte would be. It can wrap around.
  std::pair<std::uint64_t, std::uint64_t> file;  // The device and the inode.
  bool is_shared;
};

// This process's. There are none where the system does not tell.
class FileMappings {
 public:
  explicit FileMappings(const char* table = "/proc/self/maps");
  FileMappings(const FileMappings&) = delete;
  FileMappings& operator=(const FileMappings&) = delete;
  ~FileMappings();

  // Those that meet the addresses [begin, end).
  std::vector<FileMapping> within(std::uintptr_t begin, std::uintptr_t end);

 private:
  int descriptor_;
  std::optional<std::vector<FileMapping>> all_;  // Read only if the system takes no queries.
};

}  // namespace ndpad::cpu
