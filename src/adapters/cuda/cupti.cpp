#include "adapters/cuda/cupti.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "adapters/cuda/loaded_library.hpp"

namespace weft::cuda {
namespace {

// What cuptiGetVersion gives. The records that Weft reads only grew at their ends within this
// range.
constexpr uint32_t kOldestVersion = 18;            // CUDA 12.0 and 12.1 still report 11.8's
constexpr uint32_t kFirstUnknownVersion = 140000;  // CUDA 14

// Each ends with a slash, or is empty to stand for the dynamic linker's own search.
std::vector<std::string> folders_to_search() {
  std::vector<std::string> folders;
  const std::string runtime = loaded_library("libcudart.so").data();
  if (!runtime.empty()) {
    const std::string folder = runtime.substr(0, runtime.rfind('/') + 1);
    folders = {folder, folder + "../../cuda_cupti/lib/"};  // The second is where pip puts it.
  }
  folders.emplace_back();
  const char* const usual = "/usr/local/cuda";
  for (const char* root : std::initializer_list<const char*>{
           getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"), usual}) {
    if (root == nullptr) continue;
    for (const char* below : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"}) {
      folders.push_back(std::string(root) + below);
    }
  }
  return folders;
}

void* open_library(Cupti& cupti) {
  cupti.path = loaded_cupti().data();
  if (const char* chosen = getenv("WEFT_CUPTI"); cupti.path.empty() && chosen != nullptr) {
    cupti.path = chosen;
  }
  if (!cupti.path.empty()) {
    void* library = dlopen(cupti.path.c_str(), RTLD_NOW);
    if (library == nullptr) cupti.failure = dlerror();
    return library;
  }

  // A CUPTI works with a driver of its own major version or a later one.
  const int driver = driver_version();
  for (const std::string& folder : folders_to_search()) {
    for (const int major : {13, 12}) {
      if (driver != 0 && driver / 1000 < major) continue;
      const std::string candidate = folder + "libcupti.so." + std::to_string(major);
      if (void* library = dlopen(candidate.c_str(), RTLD_NOW)) {
        cupti.path = loaded_cupti().data();
        return library;
      }
    }
  }
  dlerror();
  cupti.failure =
      "no libcupti for this driver was found; it comes with the CUDA toolkit, PyTorch and JAX, and "
      "--cupti names one elsewhere";
  return nullptr;
}

}  // namespace

std::string Cupti::describe(std::string_view call, CUptiResult result) const {
  const char* text = "an unknown error";
  cuptiGetResultString(result, &text);
  return std::string(call) + " gave " + text + " in " + path;
}

Cupti load_cupti() {
  Cupti cupti;
  void* library = open_library(cupti);
  if (library == nullptr) return cupti;
#define WEFT_BIND(name)                                                       \
  cupti.name = reinterpret_cast<decltype(cupti.name)>(dlsym(library, #name)); \
  if (cupti.name == nullptr) cupti.failure = cupti.path + " lacks " #name;
  WEFT_CUPTI_FUNCTIONS(WEFT_BIND)
#undef WEFT_BIND
  if (!cupti.failure.empty()) return cupti;

  uint32_t version = 0;
  cupti.cuptiGetVersion(&version);
  if (version < kOldestVersion || version >= kFirstUnknownVersion) {
    cupti.failure = cupti.path + " has API version " + std::to_string(version) +
                    ", and Weft reads the records of CUDA 12 and 13";
  }
  return cupti;
}

void* driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver != nullptr ? dlsym(driver, name) : nullptr;
}

int driver_version() {
  int version = 0;
  const auto get =
      reinterpret_cast<decltype(&cuDriverGetVersion)>(driver_function("cuDriverGetVersion"));
  if (get != nullptr) get(&version);
  return version;
}

}  // namespace weft::cuda
