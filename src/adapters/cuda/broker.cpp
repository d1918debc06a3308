#include "adapters/cuda/broker.hpp"

#include <sched.h>

#include <cstdlib>

#include "base/problem_kinds.hpp"
#include "probe/guards.hpp"
#include "probe/runtimes.hpp"

namespace weft::cuda {
namespace {

// CUPTI's buffer callbacks carry no pointer of ours.
Broker* broker = nullptr;

enum class State : uint8_t { kUntried, kStarting, kRunning, kFailed };
std::atomic<State> state = State::kUntried;

}  // namespace

Broker::Broker(Cupti cupti, const wire::Settings& settings)
    : cupti_(std::move(cupti)),
      subscription_(cupti_),
      links_(settings.first_link),
      verdicts_(SwitchFollower::kept_at_start(settings)),
      graphs_(cupti_),
      calls_(cupti_, subscription_, links_, verdicts_, graphs_, settings.api_calls),
      guest_(cupti_, subscription_, delivery_),
      delivery_(cupti_, links_, verdicts_, graphs_, guest_.buffers),
      flusher_(delivery_),
      follower_(cupti_, subscription_, calls_, verdicts_, settings) {}

Broker* Broker::instance() {
  State untried = State::kUntried;
  if (state.compare_exchange_strong(untried, State::kStarting)) {
    const probe::KeepErrno keep_errno;
    const wire::Settings* settings = probe::settings();
    Cupti cupti = settings != nullptr ? load_cupti() : Cupti{.failure = "not traced"};
    std::string failure = cupti.failure;
    if (failure.empty()) {
      broker = new Broker(std::move(cupti), *settings);
      failure = broker->start();
    }
    if (!failure.empty()) probe::report_problem(problem::kDeviceNotTraced, 1, failure);
    state = failure.empty() ? State::kRunning : State::kFailed;
  }
  while (state == State::kStarting) sched_yield();
  return state == State::kRunning ? broker : nullptr;
}

std::string Broker::start() {
  const auto on_callback = [](void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void* data) { broker->on_callback(domain, id, data); };
  if (const CUptiResult result = subscription_.open(on_callback)) {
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
  if (const CUptiResult result = cupti_.cuptiActivityRegisterCallbacks(lend, take)) {
    cupti_.cuptiUnsubscribe(subscription_.handle());
    return cupti_.describe("tracing kernels", result);
  }

  // Nothing is enabled until there is a thread to take the records.
  if (!flusher_.start("weft-cuda") || !follower_.start())
    return "there was no room for two more threads";
  std::ignore = std::atexit([] {
    broker->follower_.stop();
    broker->flusher_.flush_all(true);
  });
  probe::switch_listener() = [] { broker->follower_.catch_up(); };
  probe::set_last_chance(probe::Runtime::kCuda, [] { broker->flusher_.flush_all(false); });
  probe::stream_namer() = [](void* stream, std::string_view name) {
    broker->name_stream(stream, name);
  };
  return "";
}

void Broker::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
    calls_.on_callback(domain, id, *static_cast<const CUpti_CallbackData*>(data));
  } else if (subscription_.wants(Client::kWeft, domain, id)) {
    graphs_.on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  }
  guest_.on_callback(domain, id, data);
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
