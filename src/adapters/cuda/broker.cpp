#include "adapters/cuda/broker.hpp"

#include <sched.h>

#include <cstdlib>

#include "base/problem_kinds.hpp"
#include "probe/guards.hpp"

namespace weft::cuda {
namespace {

// CUPTI's buffer callbacks carry no pointer of ours.
Broker* broker = nullptr;

enum class State : uint8_t { kUntried, kStarting, kRunning, kFailed };
std::atomic<State> state = State::kUntried;

}  // namespace

Broker::Broker(Cupti cupti, const wire::Settings& settings)
    : cupti_(std::move(cupti)),
      links_(settings.first_link),
      calls_(cupti_, links_, settings.api_calls),
      host_{&cupti_, &calls_, &delivery_},
      guest_(host_),
      delivery_(cupti_, links_, guest_.buffers),
      flusher_(delivery_) {}

Broker* Broker::instance() {
  State untried = State::kUntried;
  if (state.compare_exchange_strong(untried, State::kStarting)) {
    const probe::KeepErrno keep_errno;
    const wire::Settings* settings = probe::settings();
    Cupti cupti = settings != nullptr ? load_cupti() : Cupti{.failure = "not traced"};
    std::string failure = cupti.failure;
    if (failure.empty()) {
      broker = new Broker(std::move(cupti), *settings);
      failure = broker->start(*settings);
    }
    if (!failure.empty()) probe::report_problem(problem::kDeviceNotTraced, 1, failure);
    state = failure.empty() ? State::kRunning : State::kFailed;
  }
  while (state == State::kStarting) sched_yield();
  return state == State::kRunning ? broker : nullptr;
}

std::string Broker::start(const wire::Settings& settings) {
  const auto on_callback = [](void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void* data) {
    broker->calls_.on_callback(domain, id, data);
    broker->guest_.on_callback(domain, id, data);
  };
  if (const CUptiResult result = cupti_.cuptiSubscribe(&host_.subscriber, on_callback, nullptr)) {
    return result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
               ? "another profiler or debugger holds CUPTI"
               : cupti_.describe("cuptiSubscribe", result);
  }

  uint8_t zeroed = 1;
  size_t size = sizeof zeroed;
  cupti_.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed);
  // Left to itself, CUPTI's own thread wakes for each full buffer, and slows the one that launches.
  cupti_.cuptiActivityFlushPeriod(1000);
  const auto lend = [](uint8_t** buffer, size_t* bytes, size_t* most_records) {
    const probe::KeepErrno keep_errno;
    *buffer = broker->delivery_.buffers.lend();
    *bytes = *buffer != nullptr ? BufferPool::kBufferBytes : 0;
    *most_records = 0;
  };
  const auto take = [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
    broker->delivery_.take(buffer, used);
  };
  CUptiResult result = cupti_.cuptiActivityRegisterCallbacks(lend, take);
  const auto enable = [&](CUpti_ActivityKind kind) {
    const CUptiResult enabled = cupti_.cuptiActivityEnable(kind);
    host_.kinds[kind] = enabled == CUPTI_SUCCESS;
    return enabled;
  };
  if (result == CUPTI_SUCCESS) result = enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  if (result != CUPTI_SUCCESS) {
    cupti_.cuptiUnsubscribe(host_.subscriber);
    return cupti_.describe("tracing kernels", result);
  }
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_GRAPH_TRACE}) {
    if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE && settings.graphs != wire::GraphDetail::kWhole)
      continue;
    if (const CUptiResult refused = enable(kind)) {
      probe::report_problem(problem::kDeviceTracingGaps, 1,
                            cupti_.describe("activity kind " + std::to_string(kind), refused));
    }
  }
  enable_callbacks(true);

  if (!flusher_.start([] { broker->stand_down(); })) return "there was no room for one more thread";
  std::ignore = std::atexit([] { broker->flusher_.flush_all(true); });
  probe::last_chance() = [] { broker->flusher_.flush_all(false); };
  probe::stream_namer() = [](void* stream, std::string_view name) {
    broker->name_stream(stream, name);
  };
  return "";
}

// One by one, which leaves all other calls at their full speed.
void Broker::enable_callbacks(bool enable) {
  for (const auto domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    for (CUpti_CallbackId id = 1; id < kMaxCallbackId; ++id) {
      if (calls_.wants(domain, id))
        cupti_.cuptiEnableCallback(enable ? 1 : 0, host_.subscriber, domain, id);
    }
  }
}

// Gives the program its speed back, unless a guest depends on what is enabled.
void Broker::stand_down() {
  const std::scoped_lock lock(arrival_);
  if (has_guest_) return;
  enable_callbacks(false);
  for (size_t kind = 0; kind < host_.kinds.size(); ++kind) {
    if (host_.kinds[kind]) cupti_.cuptiActivityDisable(static_cast<CUpti_ActivityKind>(kind));
  }
  host_.kinds.reset();
  host_.calls = nullptr;
}

void Broker::name_stream(void* stream, std::string_view name) const {
  // The default stream has an id only within a context.
  CUcontext context = nullptr;
  const auto current =
      reinterpret_cast<decltype(&cuCtxGetCurrent)>(driver_function("cuCtxGetCurrent"));
  const bool is_default =
      reinterpret_cast<uintptr_t>(stream) <= reinterpret_cast<uintptr_t>(CU_STREAM_PER_THREAD);
  if (is_default && current != nullptr) current(&context);
  uint32_t id = 0;
  if (cupti_.cuptiGetStreamIdEx(context, static_cast<CUstream>(stream), 0, &id) == CUPTI_SUCCESS) {
    probe::name_queue(id, name);
  }
}

// The driver calls this as it starts, having loaded the library that CUDA_INJECTION64_PATH names.
extern "C" WEFT_EXPORT int InitializeInjection() {
  // A guest's first call can start the broker, and with it the driver.
  if (state == State::kUntried) Broker::instance();
  return 1;
}

}  // namespace weft::cuda
