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
#include <thread>
#include <tuple>
#include <utility>
#include <vector>
#include <weft/weft.hpp>

#include "delivery_check.hpp"
#include "fake_cupti.hpp"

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

// Waits until CUPTI would cost the program no more than it must.
void await_rest() {
  await([] {
    return !fake_cuda_has_kind(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) &&
           !fake_cuda_has_kind(CUPTI_ACTIVITY_KIND_MEMCPY) && !fake_cuda_has_callback("cuLaunch") &&
           !fake_cuda_has_callback("cudaLaunch");
  });
}

void print_enabled() {
  std::printf(
      R"({"kernel": %d, "copy": %d, "memset": %d, "alloc": %d, "runtime": %d, "driver": %d})"
      "\n",
      fake_cuda_has_kind(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL),
      fake_cuda_has_kind(CUPTI_ACTIVITY_KIND_MEMCPY),
      fake_cuda_has_kind(CUPTI_ACTIVITY_KIND_MEMSET),
      fake_cuda_has_kind(CUPTI_ACTIVITY_KIND_MEMORY2), fake_cuda_has_callback("cudaLaunch"),
      fake_cuda_has_callback("cuLaunch"));
}

void take_switching_step(const std::string& verb, const std::string& object) {
  if (verb == "pause") weft_pause();
  if (verb == "resume") weft_resume();
  if (verb == "pause-thread") weft_pause_thread();
  if (verb == "resume-thread") weft_resume_thread();
  if (verb == "enable") weft_enable(object.c_str());
  if (verb == "disable") weft_disable(object.c_str());
  if (verb == "await-recording") await([&] { return weft_is_recording() == std::stoi(object); });
  if (verb == "await-rest") await_rest();
  if (verb == "enabled") print_enabled();
}

std::vector<std::thread> threads;

// A step is VERB or VERB=OBJECT, and with "N*" in front is taken N times.
void take_step(const char* text) {
  char* after_count = nullptr;
  if (const long count = std::strtol(text, &after_count, 10); *after_count == '*') {
    for (long i = 0; i < count; ++i) take_step(after_count + 1);
    return;
  }
  const std::string step = text;
  const std::string verb = step.substr(0, step.find('='));
  const std::string object = step.substr(std::min(verb.size() + 1, step.size()));
  take_switching_step(verb, object);
  if (verb == "start") fake_cuda_start();
  if (verb == "play") object.empty() ? play() : fake_cuda_play(object.c_str(), take_step);
  if (verb == "spawn") threads.emplace_back([object] { take_step(object.c_str()); });
  if (verb == "join") {
    for (std::thread& thread : std::exchange(threads, {})) thread.join();
  }
  if (verb == "lag") fake_cuda_lag(std::stoul(object));
  if (verb == "push") nvtxRangePushA(object.c_str());
  if (verb == "pop") nvtxRangePop();
  if (verb == "observe") DeliveryCheck::start();
  if (verb == "returned") DeliveryCheck::note_returned(std::stoul(object));
  if (verb == "await-delivery") DeliveryCheck::await_present([&] { take_step(object.c_str()); });
  if (verb == "guest") Guest::profile();
  if (verb == "rival") take_cupti_directly();
  if (verb == "sleep") usleep(object.empty() ? 500'000 : 1000 * std::stoul(object));
  if (verb == "kill") std::ignore = raise(SIGKILL);
  if (verb == "_exit") _exit(0);
  if (verb == "name")
    nvtxNameCudaStreamA(reinterpret_cast<cudaStream_t>(std::stoul(object)), "named");
}

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]) == "exec") {
      argv[i] = argv[0];
      execv(argv[0], argv + i);
    }
    take_step(argv[i]);
  }
}
