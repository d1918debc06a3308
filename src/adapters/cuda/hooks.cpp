// Built into the probe, which is preloaded, so that a program that links to libcupti finds these
// first. They only pass the call on: to the plug-in if that is recording, and otherwise to CUPTI.
#include <dlfcn.h>

#include "adapters/cuda/hooked_functions.hpp"
#include "adapters/cuda/loaded_library.hpp"
#include "probe/probe.hpp"

namespace weft::cuda {
namespace {

constexpr int kNotInitialized = 15;  // CUPTI_ERROR_NOT_INITIALIZED

AnyFunction resolve(const char* name) {
  // The probe's RUNPATH is its own folder.
  void* plugin = probe::settings() != nullptr ? dlopen("libweft-cuda.so", RTLD_NOW) : nullptr;
  if (void* find = plugin != nullptr ? dlsym(plugin, kStandInSymbol) : nullptr) {
    if (const AnyFunction stand_in = reinterpret_cast<FindStandIn>(find)(name)) return stand_in;
  }
  const auto path = loaded_cupti();
  void* cupti = path[0] != '\0' ? dlopen(path.data(), RTLD_NOW | RTLD_NOLOAD) : nullptr;
  return reinterpret_cast<AnyFunction>(dlsym(cupti != nullptr ? cupti : RTLD_NEXT, name));
}

int pass_on(std::atomic<AnyFunction>& target, const char* name, uintptr_t a, uintptr_t b,
            uintptr_t c, uintptr_t d) {
  if (target == nullptr) target = resolve(name);
  const AnyFunction function = target;
  return function != nullptr ? function(a, b, c, d) : kNotInitialized;
}

}  // namespace

#define WEFT_DEFINE_HOOK(name)                                                          \
  extern "C" WEFT_EXPORT int name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) { \
    static constinit std::atomic<AnyFunction> target = nullptr;                         \
    return pass_on(target, #name, a, b, c, d);                                          \
  }
WEFT_HOOKED_FUNCTIONS(WEFT_DEFINE_HOOK)

}  // namespace weft::cuda
