// The two ways in. A loader that has layers finds this library through OPENCL_LAYERS. With any
// other, the hooks in the probe ask for it.
#include <dlfcn.h>

#include <mutex>

#include "adapters/opencl/calls.hpp"
#include "adapters/opencl/functions.hpp"
#include "base/diagnosis.hpp"
#include "probe/guards.hpp"

namespace weft::opencl {
namespace {

using adapter::CallKind;

Dispatch hooks{};
std::once_flag hooks_made;
std::atomic<bool> is_layer = false;

CallKind kind_of(std::string_view name) {
  const auto is_any = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts,
                               [&](std::string_view start) { return name.starts_with(start); });
  };
  if (is_any({"clEnqueueNDRangeKernel", "clEnqueueTask", "clEnqueueNativeKernel"}))
    return CallKind::kLaunch;
  if (is_any({"clFinish", "clWaitForEvents"})) return CallKind::kWait;
  if (is_any({"clEnqueue", "clFlush", "clSetUserEventStatus"})) return CallKind::kSubmit;
  if (is_any({"clCreateBuffer", "clCreateImage", "clCreatePipe", "clSVM", "clReleaseMemObject",
              "clCreateContext", "clCreateCommandQueue"})) {
    return CallKind::kAllocate;
  }
  if (is_any({"clBuildProgram", "clCompileProgram", "clLinkProgram", "clCreateProgram"}))
    return CallKind::kCompile;
  return CallKind::kOther;
}

// Calls that are not recorded keep their full speed.
template <auto kEntry>
void hook_call(std::string_view name, wire::ApiCalls which) {
  const CallKind kind = kind_of(name);
  labels_of<kEntry>.describe("opencl", name, kind);
  if (which == wire::ApiCalls::kAll ||
      (which == wire::ApiCalls::kWork && kind != CallKind::kOther)) {
    hook<kEntry>(hooks, [](auto... given) { return record_call<kEntry>(given...); });
  }
}

// A build says which kernels it made, since it has no other name.
cl_int build_program(cl_program program, auto... rest) {
  std::string kernels;
  probe::Argument argument{"kernels", ValueType::kText};
  ApiCall call = begin_call<&Dispatch::clBuildProgram>();
  const cl_int error = call_next<&Dispatch::clBuildProgram>(call, program, rest...);
  // With a callback the build may still be going on.
  const bool has_finished = std::get<3>(std::tuple(rest...)) == nullptr;
  if (error == CL_SUCCESS && has_finished && call.is_recorded()) {
    argument.text = kernels = text_info(next.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
    call.note({&argument, 1});
  }
  return error;
}

void make_hooks(const Dispatch& below, size_t entries) {
  std::memcpy(&next, &below, std::min(sizeof next, entries * sizeof(void*)));
  hooks = next;
  const wire::Settings* settings = probe::settings();
  if (settings == nullptr) return;
  // Events are held past the program's last call, and so past a dlclose of the loader.
  Dl_info loader{};
  if (dladdr(reinterpret_cast<void*>(next.clGetEventInfo), &loader) != 0) {
    dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }

  lane = probe::add_lane("OpenCL calls");
#define WEFT_HOOK_CALL(name, version) hook_call<&Dispatch::name>(#name, settings->api_calls);
  WEFT_OPENCL_FUNCTIONS(WEFT_HOOK_CALL)
#undef WEFT_HOOK_CALL
  hook<&Dispatch::clBuildProgram>(hooks, [](auto... given) { return build_program(given...); });
  hook_queues(hooks);
  hook_commands(hooks);
  hook_memory(hooks);
}

Dispatch functions_in(void* library) {
  Dispatch table{};
#define WEFT_BIND(name, version) \
  table.name = reinterpret_cast<decltype(table.name)>(dlsym(library, #name));
  WEFT_OPENCL_FUNCTIONS(WEFT_BIND)
#undef WEFT_BIND
  return table;
}

std::string describe_platforms(const Dispatch& loader) {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  loader.clGetPlatformIDs(platforms.size(), platforms.data(), &count);
  std::string found;
  for (cl_platform_id platform :
       std::span(platforms).first(std::min<size_t>(count, platforms.size()))) {
    cl_uint devices = 0;
    loader.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &devices);
    if (devices == 0) continue;
    found.append(found.empty() ? "" : "; ")
        .append(text_info(loader.clGetPlatformInfo, platform, CL_PLATFORM_NAME));
    found.append(" with ")
        .append(std::to_string(devices))
        .append(devices == 1 ? " device" : " devices");
  }
  return found;
}

}  // namespace

extern "C" {

WEFT_EXPORT cl_int clGetLayerInfo(cl_layer_info what, size_t room, void* into, size_t* needed) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (what == CL_LAYER_API_VERSION) return answer(&kVersion, sizeof kVersion, room, into, needed);
  return what == CL_LAYER_NAME ? answer("Weft", sizeof "Weft", room, into, needed)
                               : CL_INVALID_VALUE;
}

WEFT_EXPORT cl_int clInitLayer(cl_uint entries, const Dispatch* below, cl_uint* own_entries,
                               const Dispatch** own) {
  const probe::KeepErrno keep_errno;
  if (below == nullptr || own_entries == nullptr || own == nullptr) return CL_INVALID_VALUE;
  // A second loader in the process gets the same table. Each object leads to its own driver anyway.
  bool is_first = false;
  std::call_once(hooks_made, [&] {
    make_hooks(*below, entries);
    is_first = true;
  });
  if (!is_first && !is_layer)
    return CL_INVALID_OPERATION;  // The hooks in the probe have its calls.
  is_layer = true;
  *own_entries = sizeof hooks / sizeof(void*);
  *own = &hooks;
  return CL_SUCCESS;
}

WEFT_EXPORT void* weft_opencl_stand_in(const char* name, void* real) {
  Dl_info loader{};
  void* library =
      dladdr(real, &loader) != 0 ? dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (library == nullptr || is_layer) return real;
  const Dispatch below = functions_in(library);
  // A loader takes on its layers at its first call. A driver that it loads then may come here too.
  static thread_local bool is_starting = false;
  if (is_starting || below.clGetPlatformIDs == nullptr) return real;
  is_starting = true;
  cl_uint platforms = 0;
  below.clGetPlatformIDs(0, nullptr, &platforms);
  is_starting = false;
  if (is_layer) return real;

  std::call_once(hooks_made, make_hooks, below, SIZE_MAX / sizeof(void*));
#define WEFT_FIND(function, version)                                  \
  if (std::strcmp(name, #function) == 0 && hooks.function != nullptr) \
    return reinterpret_cast<void*>(hooks.function);
  WEFT_OPENCL_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
  return real;
}

WEFT_EXPORT Diagnosis weft_diagnose() {
  void* library = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (library == nullptr)
    return {false, "the adapter is built, but there is no loader (libOpenCL.so.1)"};
  static const std::string kFound = describe_platforms(functions_in(library));
  if (kFound.empty())
    return {false, "there is a loader, but no driver with a device; see /etc/OpenCL/vendors"};
  return {true, kFound.c_str()};
}

}  // extern "C"

}  // namespace weft::opencl
