// Finds out whether the kernels can run. It asks the driver itself, because the runtime refuses to
// speak to an old one, and creates contexts unasked.
#include "cuda/probe.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <optional>

#include "cpu/platform.hpp"
#include "rules/fail.hpp"

// The second step lets cuda.h give a function its versioned name.
#define NDPAD_QUOTED(name) #name
#define NDPAD_DRIVER(name, ...) \
  call<decltype(name)>(driver().library, NDPAD_QUOTED(name), CUDA_ERROR_NOT_FOUND, __VA_ARGS__)

namespace ndpad::cuda {
namespace {

// Major compute capabilities, as CMakeLists.txt compiles them. Later ones need the PTX.
constexpr int oldest_card = 8;
constexpr int newest_with_machine_code = 9;

// Machine code runs on any driver of the toolkit's major version. Large parameters need 12.1.
constexpr int oldest_driver = std::max(CUDA_VERSION / 1000 * 1000, 12010);

template <class Function, class Status, class... Arguments>
Status call(void* library, const char* name, Status if_missing, Arguments... arguments) {
  auto* function = reinterpret_cast<Function*>(dlsym(library, name));
  return function == nullptr ? if_missing : function(arguments...);
}

std::string dotted(int version) { return join(version / 1000, ".", version % 1000 / 10); }

std::string too_old(int version, int needed, const std::string& purpose) {
  return join("the NVIDIA driver supports CUDA ", dotted(version), ", but ndpad's kernels need ",
              dotted(needed), purpose, "; update the driver",
              version < 12010 ? "" : join(", or build ndpad again with nvcc ", dotted(version)));
}

struct Driver {
  void* library = nullptr;  // Null if there is none, or it is not to be touched.
  int version = 0;
  std::string obstacle;
};

// Loading it and reading its version do not start CUDA.
Driver load_driver() {
  if (cpu::is_disabled("NDPAD_CUDA")) {
    return {nullptr, 0,
            "the environment variable NDPAD_CUDA turns ndpad's CUDA kernels off; unset it to use "
            "them"};
  }
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  int version = 0;
  if (library == nullptr ||
      call<decltype(cuDriverGetVersion)>(library, "cuDriverGetVersion", CUDA_ERROR_NOT_FOUND,
                                         &version) != CUDA_SUCCESS) {
    return {nullptr, 0,
            join("no NVIDIA driver was found; install one for CUDA ", dotted(CUDA_VERSION),
                 " or later, and give a container access to it")};
  }
  return {library, version, version < oldest_driver ? too_old(version, oldest_driver, "") : ""};
}

// The answers are never destroyed, since exit handlers can pad.
const Driver& driver() {
  static const auto* const loaded = new Driver(load_driver());
  return *loaded;
}

std::string name_of(CUresult status) {
  const char* name = nullptr;
  NDPAD_DRIVER(cuGetErrorName, status, &name);
  return name == nullptr ? join("error ", static_cast<int>(status)) : name;
}

struct Card {
  std::string name;
  int major = 0;
  int minor = 0;
  CUdevice handle = 0;

  [[nodiscard]] bool needs_ptx() const {
    const char* forced = std::getenv("CUDA_FORCE_PTX_JIT");
    return major > newest_with_machine_code || (forced != nullptr && *forced == '1');
  }

  // Why the kernels cannot run on this card, as far as the versions tell. Empty if they can.
  [[nodiscard]] std::string obstacle() const {
    if (major < oldest_card) {
      return join("the ", name, " has compute capability ", major, ".", minor,
                  ", but ndpad's kernels need ", oldest_card, ".0; use a newer GPU, or the CPU");
    }
    if (!driver().obstacle.empty()) return driver().obstacle;
    if (!needs_ptx() || driver().version >= CUDA_VERSION) return "";
    return too_old(driver().version, CUDA_VERSION, " to be compiled for the " + name);
  }
};

struct Cards {
  std::vector<Card> list;
  std::string obstacle;  // Why the list is empty, if it is.
};

// Starts CUDA, but needs no context.
Cards cards_from_driver() {
  int count = 0;
  CUresult status = NDPAD_DRIVER(cuInit, 0U);
  const auto then = [&](CUresult next) { status = status == CUDA_SUCCESS ? next : status; };
  then(NDPAD_DRIVER(cuDeviceGetCount, &count));
  std::vector<Card> list;
  for (int device = 0; status == CUDA_SUCCESS && device < count; ++device) {
    Card& card = list.emplace_back();
    std::array<char, 256> name{"GPU"};
    then(NDPAD_DRIVER(cuDeviceGet, &card.handle, device));
    then(NDPAD_DRIVER(cuDeviceGetAttribute, &card.major,
                      CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card.handle));
    then(NDPAD_DRIVER(cuDeviceGetAttribute, &card.minor,
                      CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card.handle));
    NDPAD_DRIVER(cuDeviceGetName, name.data(), static_cast<int>(name.size() - 1), card.handle);
    card.name = name.data();
  }
  if (status == CUDA_SUCCESS && count > 0) return {list, ""};
  if (status == CUDA_SUCCESS || status == CUDA_ERROR_NO_DEVICE) {
    return {{}, "the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"};
  }
  return {{},
          join("the NVIDIA driver fails to start, with ", name_of(status),
               "; check nvidia-smi, and do not fork a process that has used CUDA")};
}

// NVML is the library behind nvidia-smi. Not every toolkit has its header. Its calls return 0.
std::optional<Cards> cards_from_nvml() {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  const auto ask = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    return call<int(Arguments...)>(library, name, -1, arguments...) == 0;
  };
  if (library == nullptr || !ask("nvmlInit_v2")) return std::nullopt;
  Cards cards;
  unsigned count = 0;
  ask("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    Card card;
    void* handle = nullptr;
    std::array<char, 96> name{};
    // A GPU that this process may not use is counted, but has no handle.
    if (ask("nvmlDeviceGetHandleByIndex_v2", index, &handle) &&
        ask("nvmlDeviceGetName", handle, name.data(), static_cast<unsigned>(name.size())) &&
        ask("nvmlDeviceGetCudaComputeCapability", handle, &card.major, &card.minor)) {
      card.name = name.data();
      cards.list.push_back(card);
    }
  }
  ask("nvmlShutdown");
  return cards.list.empty() ? std::nullopt : std::optional(cards);
}

// The driver's compiler can be missing or turned off, and only a trial shows that. It takes the
// device's own context, which the kernels will use too, and gives it back.
std::string try_compiler(const Card& card) {
  const char* const ptx =
      ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry ndpad_probe() { ret; }\n";
  // In this mode, a stream capture on this thread or another does not mind the calls.
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  NDPAD_DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
  CUcontext context = nullptr;
  CUresult status = NDPAD_DRIVER(cuDevicePrimaryCtxRetain, &context, card.handle);
  if (status == CUDA_SUCCESS) {
    if (NDPAD_DRIVER(cuCtxPushCurrent, context) == CUDA_SUCCESS) {
      CUmodule module = nullptr;  // It stays loaded, since unloading may wait for the device.
      status = NDPAD_DRIVER(cuModuleLoadData, &module, ptx);
      NDPAD_DRIVER(cuCtxPopCurrent, &context);
    }
    NDPAD_DRIVER(cuDevicePrimaryCtxRelease, card.handle);
  }
  NDPAD_DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
  // Any other failure, such as a full device, may pass. A launch reports it if it does not.
  constexpr std::array lasting{
      CUDA_ERROR_JIT_COMPILER_NOT_FOUND, CUDA_ERROR_JIT_COMPILATION_DISABLED,
      CUDA_ERROR_UNSUPPORTED_PTX_VERSION, CUDA_ERROR_INVALID_PTX, CUDA_ERROR_NO_BINARY_FOR_GPU};
  if (std::ranges::count(lasting, status) == 0) return "";
  return join("the NVIDIA driver cannot compile ndpad's kernels for the ", card.name, ", with ",
              name_of(status), "; unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT, or install ",
              "the driver's PTX compiler");
}

class Probes {
 public:
  std::string obstacle(int device) {
    if (cards_.list.empty()) return cards_.obstacle;
    if (device < 0 || device >= std::ssize(answers_)) {
      return join("there is no GPU ", device, "; pass a device from 0 to ", answers_.size() - 1);
    }
    Answer& answer = answers_[device];
    std::call_once(answer.once, [&] {
      const Card& card = cards_.list[device];
      answer.text = card.obstacle();
      if (answer.text.empty() && card.needs_ptx()) answer.text = try_compiler(card);
    });
    return answer.text;
  }

 private:
  struct Answer {
    std::once_flag once;
    std::string text;
  };

  Cards cards_ = cards_from_driver();
  std::vector<Answer> answers_ = std::vector<Answer>(cards_.list.size());
};

Survey take_survey() {
  Survey found{driver().obstacle, {}};
  if (driver().library == nullptr) return found;
  std::optional<Cards> cards = cards_from_nvml();
  if (!cards && found.obstacle.empty()) {
    cards = cards_from_driver();
    found.obstacle = cards->obstacle;
  }
  for (const Card& card : cards.value_or(Cards{}).list) {
    found.gpus.push_back({card.name, card.obstacle()});
  }
  return found;
}

}  // namespace

std::string obstacle(int device) {
  if (!driver().obstacle.empty()) return driver().obstacle;
  static auto* const probes = new Probes;
  return probes->obstacle(device);
}

Survey survey() {
  static const auto* const taken = new Survey(take_survey());
  return *taken;
}

}  // namespace ndpad::cuda
