// The least that a CUPTI tracer can do, to tell Weft's cost from CUPTI's. The driver loads it
// through CUDA_INJECTION64_PATH, and FLOOR_TOOL_MODE chooses what it records and throws away:
//   floor      kernels, copies and memsets
//   selective  also the API calls that submit, allocate or wait, with a flush every 50 ms

#include <cupti.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "check.h"

namespace {

constexpr size_t kBufferBytes = 1 << 20;
constexpr auto kFlushPeriod = std::chrono::milliseconds(50);

struct State {
  std::mutex mutex;
  std::vector<uint8_t*> zeroed_buffers;
  std::atomic<bool> exiting = false;
  std::thread flusher;
};

// Never destroyed: CUPTI returns buffers while the process exits.
State& state = *new State;

void CUPTIAPI ProvideBuffer(uint8_t** buffer, size_t* size, size_t* max_records) {
  *size = kBufferBytes;
  *max_records = 0;
  const std::lock_guard lock(state.mutex);
  if (state.zeroed_buffers.empty()) {
    *buffer = static_cast<uint8_t*>(std::calloc(kBufferBytes, 1));
  } else {
    *buffer = state.zeroed_buffers.back();
    state.zeroed_buffers.pop_back();
  }
}

void CUPTIAPI DiscardBuffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  std::memset(buffer, 0, used);
  const std::lock_guard lock(state.mutex);
  state.zeroed_buffers.push_back(buffer);
}

bool SubmitsAllocatesOrWaits(std::string_view call) {
  constexpr std::string_view kWork[] = {"Launch",    "Memcpy",     "Memset", "Malloc",
                                        "MemAlloc",  "HostAlloc",  "Free",   "Synchronize",
                                        "WaitEvent", "EventRecord"};
  const auto contains = [call](std::string_view word) { return call.find(word) != call.npos; };
  return std::ranges::any_of(kWork, contains) && !contains("Node");
}

void EnableWorkCalls(CUpti_CallbackDomain domain, CUpti_CallbackId id_count,
                     CUptiResult (*enable)(CUpti_CallbackId, uint8_t)) {
  for (CUpti_CallbackId id = 1; id < id_count; ++id) {
    const char* name = nullptr;
    if (cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS) continue;
    if (SubmitsAllocatesOrWaits(name)) CHECK(enable(id, 1));
  }
}

void StartFlushing() {
  state.flusher = std::thread([] {
    while (!state.exiting) {
      cuptiActivityFlushAll(0);
      std::this_thread::sleep_for(kFlushPeriod);
    }
  });
  std::atexit([] {
    state.exiting = true;
    state.flusher.join();
  });
}

}  // namespace

extern "C" int InitializeInjection() {
  uint8_t zeroed = 1;
  size_t size = sizeof(zeroed);
  CHECK(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed));
  CHECK(cuptiActivityRegisterCallbacks(ProvideBuffer, DiscardBuffer));
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET));

  const char* mode = std::getenv("FLOOR_TOOL_MODE");
  if (mode != nullptr && std::string_view(mode) == "selective") {
    EnableWorkCalls(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_SIZE,
                    cuptiActivityEnableRuntimeApi);
    EnableWorkCalls(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_SIZE,
                    cuptiActivityEnableDriverApi);
    StartFlushing();
  }
  return 1;
}
