// For OpenCL loaders that have no layers. Built into the probe, which is preloaded, so that a
// program that links to a loader finds these first.
//
// Each is defined under the loader's symbol version alone. So dlsym doesn't find it, and nor does a
// library that has a function or a pointer of its own by that name.
#include <dlfcn.h>

#include "adapters/opencl/functions.hpp"
#include "probe/guards.hpp"
#include "probe/probe.hpp"

namespace weft::opencl {
namespace {

// Every parameter and result is an integer or a pointer, and no function takes more than these.
using Word = uintptr_t;
using AnyFunction = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                             Word, Word);

// Python loads its extensions, and all that they need, out of RTLD_NEXT's sight.
void* definition_for(const void* caller, const char* name) {
  if (void* next = dlsym(RTLD_NEXT, name)) return next;
  Dl_info library{};
  for (const char* path :
       {dladdr(caller, &library) != 0 ? library.dli_fname : nullptr, "libOpenCL.so.1"}) {
    void* handle = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (void* found = handle != nullptr ? dlsym(handle, name) : nullptr) return found;
  }
  return nullptr;
}

[[gnu::cold]] AnyFunction resolve(const void* caller, const char* name) {
  const probe::KeepErrno keep_errno;
  void* function = definition_for(caller, name);
  // The probe's RUNPATH is its own folder.
  void* plugin = function != nullptr && probe::settings() != nullptr
                     ? dlopen("libweft-opencl.so", RTLD_NOW)
                     : nullptr;
  if (void* find = plugin != nullptr ? dlsym(plugin, kStandInSymbol) : nullptr) {
    function = reinterpret_cast<FindStandIn>(find)(name, function);
  }
  dlerror();  // The program is not to find these failures there.
  return reinterpret_cast<AnyFunction>(function);
}

constexpr auto kNoPlatform = static_cast<Word>(-1001);  // CL_PLATFORM_NOT_FOUND_KHR

}  // namespace

#define WEFT_DEFINE_HOOK(name, version)                                                            \
  extern "C" WEFT_EXPORT Word weft_opencl_hook_##name(Word a, Word b, Word c, Word d, Word e,      \
                                                      Word f, Word g, Word h, Word i, Word j,      \
                                                      Word k, Word l, Word m, Word n) {            \
    static constinit std::atomic<AnyFunction> target = nullptr;                                    \
    if (target == nullptr) target = resolve(__builtin_return_address(0), #name);                   \
    const AnyFunction function = target;                                                           \
    return function != nullptr ? function(a, b, c, d, e, f, g, h, i, j, k, l, m, n) : kNoPlatform; \
  }                                                                                                \
  asm(".symver weft_opencl_hook_" #name ", " #name "@OPENCL_" version);
WEFT_OPENCL_FUNCTIONS(WEFT_DEFINE_HOOK)

}  // namespace weft::opencl
