#include "adapters/cuda/call_kinds.hpp"

#include <algorithm>
#include <initializer_list>

namespace weft::cuda {
namespace {

using Words = std::initializer_list<std::string_view>;

// What is left of a name without "cuda" or "cu", which the runtime's and the driver's calls share.
std::string_view stem_of(std::string_view name) {
  name.remove_prefix(name.starts_with("cuda") ? 4 : std::min<size_t>(2, name.size()));
  return name;
}

bool starts_with_any(std::string_view stem, Words prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view word) { return stem.starts_with(word); });
}

}  // namespace

std::string_view plain_name(std::string_view name) {
  if (name.starts_with("__cudaLaunchKernel")) name.remove_prefix(2);  // what <<< >>> calls
  return name.substr(0, name.find('_', 2));
}

CallKind kind_of_call(std::string_view plain) {
  const std::string_view stem = stem_of(plain);
  if (stem.ends_with("Synchronize")) return CallKind::kWait;
  if (stem.starts_with("StreamBeginCapture")) return CallKind::kBeginCapture;
  if (stem == "StreamEndCapture") return CallKind::kEndCapture;
  if (stem.starts_with("GraphInstantiate")) return CallKind::kInstantiate;
  if (stem == "ProfilerStart") return CallKind::kResume;
  if (stem == "ProfilerStop") return CallKind::kPause;
  if (starts_with_any(stem, {"LaunchKernel", "LaunchCooperative", "LaunchGrid", "GraphLaunch"})) {
    return CallKind::kLaunch;
  }
  if (stem.starts_with("Memcpy"))
    return stem.ends_with("Async") ? CallKind::kSubmit : CallKind::kWait;
  if (starts_with_any(stem,
                      {"Launch", "Memset", "MemPrefetch", "MemBatchDecompress", "EventRecord",
                       "StreamWait", "StreamWriteValue", "StreamBatchMemOp", "StreamAddCallback",
                       "SignalExternal", "WaitExternal", "GraphUpload"})) {
    return CallKind::kSubmit;
  }
  if (starts_with_any(stem, {"Malloc",          "Free",
                             "HostAlloc",       "HostRegister",
                             "HostUnregister",  "MemAlloc",
                             "MemFree",         "MemHostAlloc",
                             "MemHostRegister", "MemHostUnregister",
                             "MemCreate",       "MemRelease",
                             "MemMap",          "MemUnmap",
                             "MemSetAccess",    "ArrayCreate",
                             "Array3DCreate",   "ArrayDestroy",
                             "CtxCreate",       "DevicePrimaryCtxRetain",
                             "DeviceReset"})) {
    return CallKind::kAllocate;
  }
  if (starts_with_any(stem, {"ModuleLoad", "LibraryLoad", "FuncLoad", "LinkAdd", "LinkComplete",
                             "GraphExecUpdate"})) {
    return CallKind::kCompile;
  }
  return CallKind::kOther;
}

bool returns_error_code(std::string_view plain) {
  return !starts_with_any(
      plain, {"__", "cudaGetErrorName", "cudaGetErrorString", "cudaCreateChannelDesc"});
}

SyncParameters sync_parameters(std::string_view plain) {
  const std::string_view stem = stem_of(plain);
  if (stem == "StreamSynchronize") return {.stream = 0};
  if (stem == "EventSynchronize") return {.event = 0};
  if (stem == "StreamWaitEvent") return {.stream = 0, .event = 1};
  if (stem.starts_with("EventRecord")) return {.stream = 1, .event = 0};
  return {};
}

}  // namespace weft::cuda
