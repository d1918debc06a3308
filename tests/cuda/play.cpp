// A "CUDA program" on top of fake_cupti.cpp. Each argument is a step to take.
#include <cupti.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <tuple>
#include <weft/weft.hpp>

extern "C" void fake_cuda_start();
extern "C" void fake_cuda_play();

namespace {

// A second client of CUPTI, which uses it as Kineto does.
struct Guest {
  static inline int callbacks = 0;
  static inline int kernels = 0;
  static inline int other_records = 0;
  static inline int buffers_lent = 0;
  static inline uint64_t kernel_ticks = 0;
  static inline uint64_t first_start = UINT64_MAX;

  // Twice as fast as CUPTI's, and from another origin.
  static uint64_t clock() {
    return 2 * std::chrono::steady_clock::now().time_since_epoch().count();
  }

  static void lend(uint8_t** buffer, size_t* size, size_t* most_records) {
    *size = 1024;
    *buffer = static_cast<uint8_t*>(std::malloc(*size));
    *most_records = 0;
    ++buffers_lent;
  }

  static void take(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/,
                   size_t used) {
    for (CUpti_Activity* record = nullptr;
         cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
      if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        ++other_records;
        continue;
      }
      const auto* kernel = reinterpret_cast<CUpti_ActivityKernel9*>(record);
      ++kernels;
      kernel_ticks += kernel->end - kernel->start;
      first_start = std::min(first_start, uint64_t{kernel->start});
    }
    std::free(buffer);
    --buffers_lent;
  }

  static void profile() {
    CUpti_SubscriberHandle handle = nullptr;
    const CUptiResult subscribed = cuptiSubscribe(
        &handle, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) { ++callbacks; },
        nullptr);
    cuptiEnableDomain(1, handle, CUPTI_CB_DOMAIN_RUNTIME_API);
    cuptiActivityRegisterTimestampCallback(clock);
    cuptiActivityRegisterCallbacks(lend, take);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    const uint64_t start = clock();
    usleep(20'000);
    fake_cuda_play();
    cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (buffers_lent > 0) cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cuptiUnsubscribe(handle);
    cuptiFinalize();
    std::printf(R"({"subscribed": %d, "callbacks": %d, "kernels": %d, "other_records": %d, )"
                R"("buffers_lent": %d, "kernel_ticks": %lu, "ticks_to_first": %ld})"
                "\n",
                subscribed, callbacks, kernels, other_records, buffers_lent, kernel_ticks,
                first_start - start);
  }
};

// As a tool does that Weft can't stand in front of.
void take_cupti_directly() {
  void* library = dlopen("libcupti.so.13", RTLD_NOW);
  CUpti_SubscriberHandle handle = nullptr;
  reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(library, "cuptiSubscribe"))(
      &handle, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
}

void play() {
  WEFT_SCOPE("play");
  fake_cuda_play();
}

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    if (step == "start") fake_cuda_start();
    if (step == "play") play();
    if (step == "guest") Guest::profile();
    if (step == "rival") take_cupti_directly();
    if (step == "sleep") usleep(500'000);
    if (step == "kill") std::ignore = raise(SIGKILL);
    if (step == "_exit") _exit(0);
    if (step == "exec") {
      argv[i] = argv[0];
      execv(argv[0], argv + i);
    }
    if (step.starts_with("name=")) {
      nvtxNameCudaStreamA(reinterpret_cast<cudaStream_t>(std::stoul(step.substr(5))), "named");
    }
  }
}
