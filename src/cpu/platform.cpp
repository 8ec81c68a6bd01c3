#include "cpu/platform.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>

#ifdef __linux__
#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#endif

namespace ndpad::cpu {
namespace {

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

bool lists(const std::string& names, const std::string& name) {
  return ("," + names + ",").find("," + name + ",") != std::string::npos;
}

// A path from mountinfo, where spaces and backslashes are in octal, with one slash at its end.
std::string as_folder(std::string path) {
  for (std::size_t at = 0; (at = path.find('\\', at)) != std::string::npos; ++at) {
    const std::string digits = path.substr(at + 1, 3);
    path.replace(at, 4, 1, static_cast<char>(std::strtol(digits.c_str(), nullptr, 8)));
  }
  return path.ends_with('/') ? path : path + "/";
}

// Shows the cgroup `top`, and those below it. In a container that is not the tree's root.
struct Mount {
  std::string top;
  std::string folder;
};

// Version 1 has a tree for each set of controllers, and version 2 has one whose controller is "".
std::vector<Mount> cgroup_mounts(const std::string& root, const std::string& controller) {
  std::vector<Mount> mounts{{"/", as_folder("/sys/fs/cgroup/" + controller)}};
  std::ifstream table(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(table, line);) {
    if (line.find(controller.empty() ? " - cgroup2 " : " - cgroup ") == std::string::npos) continue;
    const std::vector<std::string> fields = words_of(line);
    if (fields.size() > 4 && (controller.empty() || lists(fields.back(), controller))) {
      mounts.push_back({as_folder(fields[3]), as_folder(fields[4])});
    }
  }
  return mounts;
}

// The folders of our cgroup and of those above it, each of which can set a limit.
std::vector<std::string> cgroup_folders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (!lists(controllers, controller)) continue;
    if (!group.ends_with('/')) group += '/';
    for (const auto& [top, folder] : cgroup_mounts(root, controller)) {
      if (!group.starts_with(top)) continue;
      for (auto slash = top.size() - 1; slash != std::string::npos;
           slash = group.find('/', slash + 1)) {
        folders.push_back(root + folder + group.substr(top.size(), slash + 1 - top.size()));
      }
    }
  }
  return folders;
}

std::uint64_t within_limit(std::uint64_t bytes, const std::string& path) {
  std::uint64_t limit = 0;
  return std::ifstream(path) >> limit ? std::min(bytes, limit) : bytes;
}

// An absent or unlimited quota reads as "max", -1 or nothing.
int within_quota(int cores, std::istream& quota_file, std::istream& period_file) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(quota_file >> quota) || !(period_file >> period) || quota <= 0 || period <= 0) return cores;
  return static_cast<int>(std::min<std::int64_t>(cores, (quota + period - 1) / period));
}

// What a driver's offsets mean is up to it: NVIDIA's gives separate buffers the same one.
bool is_device(const char* path) {
  struct stat status {};
  return std::string_view(path).starts_with("/dev/") && stat(path, &status) == 0 &&
         S_ISCHR(status.st_mode);
}

// A line is "begin-end rwxs offset major:minor inode path", and device 0:0 means no file.
std::vector<FileMapping> read_mappings(int descriptor) {
  std::string text;
  std::array<char, 4096> part{};
  for (ssize_t size = 0; (size = read(descriptor, part.data(), part.size())) > 0;) {
    text.append(part.data(), size);
  }
  std::vector<FileMapping> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    char* next = line.data();
    const auto number = [&](int base) {
      const std::uint64_t value = std::strtoull(next, &next, base);
      next += *next == '\0' ? 0 : 1;
      return value;
    };
    FileMapping mapping{};
    mapping.begin = number(16);
    mapping.end = number(16);
    if (line.data() + line.size() - next < 5) continue;
    mapping.is_shared = next[3] == 's';
    next += 5;
    mapping.origin = mapping.begin - number(16);
    mapping.file.first = number(16) << 32;
    mapping.file.first |= number(16);
    mapping.file.second = number(10);
    while (*next == ' ') ++next;
    if (mapping.file.first != 0 && !is_device(next)) found.push_back(mapping);
  }
  return found;
}

#ifdef __linux__

// PROCMAP_QUERY of Linux 6.11, which finds a mapping without the text of them all.
std::optional<std::vector<FileMapping>> query_mappings(int descriptor, std::uintptr_t begin,
                                                       std::uintptr_t end) {
  constexpr std::uint64_t shared = 0x08;
  constexpr std::uint64_t this_or_next_with_file = 0x30;
  struct Query {
    std::uint64_t size, wanted, address, begin, end, flags, page_size, offset, inode;
    std::uint32_t major, minor, path_size, build_id_size;
    char* path;
    char* build_id;
  };
  std::vector<FileMapping> found;
  std::array<char, 4096> path;
  while (begin < end) {
    Query query{};
    query.size = sizeof(query);
    query.wanted = this_or_next_with_file;
    query.address = begin;
    query.path = path.data();
    query.path_size = path.size();
    path[0] = '\0';
    if (ioctl(descriptor, _IOWR('f', 17, Query), &query) != 0) {
      if (errno == ENOENT) break;
      return std::nullopt;
    }
    if (query.begin < end && !is_device(path.data())) {
      found.push_back({query.begin,
                       query.end,
                       query.begin - query.offset,
                       {std::uint64_t{query.major} << 32 | query.minor, query.inode},
                       (query.flags & shared) != 0});
    }
    begin = query.end;
  }
  return found;
}

// Field 47 of the process's status, whose second is a name that can hold anything.
std::uintptr_t read_heap_start() {
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  const std::vector<std::string> fields = words_of(status.substr(status.rfind(')') + 1));
  const std::uintptr_t start =
      fields.size() > 44 ? std::strtoull(fields[44].c_str(), nullptr, 10) : 0;
  return start == 0 ? UINTPTR_MAX : start;
}

// Wheels bring OpenMP runtimes of their own, under changed names.
std::vector<std::string> loaded_openmp_runtimes() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        const std::string_view path = library->dlpi_name;
        const std::string_view name = path.substr(path.rfind('/') + 1);
        for (const char* start : {"libgomp", "libomp.", "libomp-", "libiomp"}) {
          if (name.starts_with(start)) static_cast<decltype(paths)*>(found)->emplace_back(path);
        }
        return 0;
      },
      &paths);
  return paths;
}

// The sets of cores that a runtime binds its threads to. It chose them within the mask that the
// process had then, and so within any taskset or cpuset.
std::vector<cpu_set_t> openmp_places(const std::string& path) {
  void* runtime = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (runtime == nullptr) return {};
  const auto count = reinterpret_cast<int (*)()>(dlsym(runtime, "omp_get_num_places"));
  const auto size = reinterpret_cast<int (*)(int)>(dlsym(runtime, "omp_get_place_num_procs"));
  const auto list = reinterpret_cast<void (*)(int, int*)>(dlsym(runtime, "omp_get_place_proc_ids"));
  std::vector<cpu_set_t> places(count && size && list ? count() : 0);
  for (int place = 0; place < std::ssize(places); ++place) {
    std::vector<int> cores(size(place));
    list(place, cores.data());
    for (const int core : cores) CPU_SET(core, &places[place]);
  }
  dlclose(runtime);
  return places;
}

// Asked to bind, OpenMP binds the thread that loads it too, and new threads inherit that.
std::optional<cpu_set_t> unbound_mask() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) != 0) return std::nullopt;
  constexpr std::array binders{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  if (std::ranges::none_of(binders, [](const char* name) { return std::getenv(name); }))
    return mask;
  cpu_set_t all = mask;
  for (const std::string& path : loaded_openmp_runtimes()) {
    const std::vector<cpu_set_t> places = openmp_places(path);
    // Any other mask is the program's own choice.
    if (places.empty() || !CPU_EQUAL(places.data(), &mask)) continue;
    for (const cpu_set_t& place : places) CPU_OR(&all, &all, &place);
  }
  return all;
}

int within_mask(int cores) {
  const std::optional<cpu_set_t> mask = unbound_mask();
  return mask ? CPU_COUNT(&*mask) : cores;
}

// Read at load time, as NumPy does.
const bool wants_huge_pages = !is_disabled("NUMPY_MADVISE_HUGEPAGE");

void advise_huge(void* address, std::size_t bytes) {
  if (wants_huge_pages) madvise(address, bytes, MADV_HUGEPAGE);
}

}  // namespace

void unbind(std::thread& thread) {
  const std::optional<cpu_set_t> mask = unbound_mask();
  if (mask) pthread_setaffinity_np(thread.native_handle(), sizeof(*mask), &*mask);
}

bool fits_in_memory(std::size_t bytes) {
  // A limit can be raised while we run, so it is read again before a refusal.
  static constinit std::atomic<std::uint64_t> limit = 0;
  if (bytes <= limit) return true;
  struct sysinfo info {};
  if (sysinfo(&info) != 0) return true;
  limit = usable_memory(info.totalram * info.mem_unit, info.totalswap * info.mem_unit, "");
  return bytes <= limit;
}

bool is_on_heap(const void* address) {
  static constinit std::atomic<std::uintptr_t> start = 0;
  if (start == 0) start = read_heap_start();
  const auto place = reinterpret_cast<std::uintptr_t>(address);
  return place >= start &&
         static_cast<std::intptr_t>(place) < reinterpret_cast<std::intptr_t>(sbrk(0));
}

#else

std::optional<std::vector<FileMapping>> query_mappings(int /*descriptor*/, std::uintptr_t /*begin*/,
                                                       std::uintptr_t /*end*/) {
  return std::nullopt;
}
int within_mask(int cores) { return cores; }
void advise_huge(void* /*address*/, std::size_t /*bytes*/) {}

}  // namespace

void unbind(std::thread& /*thread*/) {}
bool fits_in_memory(std::size_t /*bytes*/) { return true; }
bool is_on_heap(const void* /*address*/) { return false; }

#endif

bool is_disabled(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return false;
  std::string word;
  for (const unsigned char letter : std::string_view(text)) {
    if (std::isspace(letter) == 0) word += static_cast<char>(std::tolower(letter));
  }
  return word == "0" || word == "off" || word == "false" || word == "no";
}

FileMappings::FileMappings(const char* table) : descriptor_(open(table, O_RDONLY | O_CLOEXEC)) {}

FileMappings::~FileMappings() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::vector<FileMapping> FileMappings::within(std::uintptr_t begin, std::uintptr_t end) {
  if (!all_) {
    if (auto found = query_mappings(descriptor_, begin, end)) return std::move(*found);
    all_ = read_mappings(descriptor_);
  }
  const auto first = std::ranges::upper_bound(*all_, begin, {}, &FileMapping::end);
  return {first, std::ranges::lower_bound(first, all_->end(), end, {}, &FileMapping::begin)};
}

void trim_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void prefer_huge_pages(void* address, std::size_t bytes) {
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(address) % huge_page;
  if (bytes < lead + huge_page) return;
  advise_huge(static_cast<std::byte*>(address) + lead, (bytes - lead) / huge_page * huge_page);
}

int usable_cores() {
  const int cores = within_mask(static_cast<int>(std::thread::hardware_concurrency()));
  return std::max(1, within_quotas(cores, ""));
}

int within_quotas(int cores, const std::string& root) {
  for (const std::string& folder : cgroup_folders(root, "")) {
    std::ifstream limit(folder + "cpu.max");
    cores = within_quota(cores, limit, limit);
  }
  for (const std::string& folder : cgroup_folders(root, "cpu")) {
    std::ifstream quota(folder + "cpu.cfs_quota_us");
    std::ifstream period(folder + "cpu.cfs_period_us");
    cores = within_quota(cores, quota, period);
  }
  return cores;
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
