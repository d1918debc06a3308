#include "adapters/cuda/api_calls.hpp"

#include <algorithm>

#include "probe/switches.hpp"

namespace weft::cuda {
namespace {

static_assert(CUPTI_CB_DOMAIN_DRIVER_API == 1 && CUPTI_CB_DOMAIN_RUNTIME_API == 2);
static_assert(int{cudaErrorNotReady} == int{CUDA_ERROR_NOT_READY});

using probe::Key;

constexpr std::array<Key, 1> kCallKeys = {{{"call", ValueType::kLinkOut}}};
constexpr std::array<Key, 1> kErrorKeys = {{{"error", ValueType::kSigned}}};
constexpr std::array<Key, 2> kSyncKeys = {
    {{"stream", ValueType::kUnsigned}, {"event", ValueType::kAddress}}};
constexpr std::array<probe::Constant, 1> kCaptured = {{{"captured", "true"}}};

constinit const probe::Label kEndFailed{
    {.role = Role::kEnd, .traits = kFailed, .keys = kErrorKeys}};
// That is a query's answer, and no failure.
constinit const probe::Label kEndNotReady{{.role = Role::kEnd, .keys = kErrorKeys}};
constinit const probe::Label kEndWithStream{
    {.role = Role::kEnd, .keys = std::span(kSyncKeys).first(1)}};
constinit const probe::Label kEndWithEvent{
    {.role = Role::kEnd, .keys = std::span(kSyncKeys).last(1)}};
constinit const probe::Label kEndWithBoth{{.role = Role::kEnd, .keys = kSyncKeys}};

// The calls that this thread is inside and that were kept. The end of any other may never be seen.
struct CallStack {
  struct Entry {
    const void* call;
    std::atomic<uint32_t>* count;  // Null for a nested call.
    uint32_t correlation;
    bool keeps_calls;
    bool is_recorded;
  };
  std::array<Entry, 8> entries;
  size_t depth;
  std::optional<uint32_t> last_dropped;

  void pop() {
    if (std::atomic<uint32_t>* count = entries[--depth].count) --*count;
  }
};
thread_local constinit CallStack call_stack{};

int error_code(const CUpti_CallbackData& data) {
  return data.functionReturnValue != nullptr ? *static_cast<const int*>(data.functionReturnValue)
                                             : 0;
}

}  // namespace

// The runtime passes its calls on to the driver, but for a pause when it has no context.
bool ApiCalls::Call::is_control() const {
  using enum CallKind;
  return kind == kResume || kind == kPause ||
         (domain == CUPTI_CB_DOMAIN_DRIVER_API &&
          (kind == kBeginCapture || kind == kEndCapture || kind == kInstantiate));
}

bool ApiCalls::Call::may_submit() const {
  return kind != CallKind::kOther && !label.name.ends_with("Synchronize");
}

bool ApiCalls::Call::is_in(Scope scope) const {
  return scope == Scope::kAll ||
         (scope == Scope::kThoseWithWork && domain == CUPTI_CB_DOMAIN_DRIVER_API && may_submit());
}

ApiCalls::ApiCalls(const Cupti& cupti, Subscription& subscription, Links& links, Verdicts& verdicts,
                   Graphs& graphs, wire::ApiCalls which)
    : cupti_(&cupti),
      subscription_(&subscription),
      links_(&links),
      verdicts_(&verdicts),
      graphs_(&graphs),
      records_all_(which == wire::ApiCalls::kAll),
      lane_(probe::add_lane("CUDA calls")) {
  for (const auto domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    for (CUpti_CallbackId id = 1; id < kMaxCallbackId; ++id) {
      const char* name = nullptr;
      if (cupti.cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name != nullptr)
        add_call(domain, id, name);
    }
  }
  cupti.cuptiGetLastError();  // Clears that of the ids that don't exist.
}

void ApiCalls::add_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, std::string_view name) {
  const std::string_view plain = plain_name(name);
  const CallKind kind = kind_of_call(plain);
  if (kind == CallKind::kOther && !records_all_) return;
  Call& call = calls_.emplace_back(domain, id, kind);
  by_id_[domain - 1][id] = &call;
  call.sync = sync_parameters(plain);
  call.has_error_code = returns_error_code(plain);
  call.per_thread_stream = name.find("_pt") != std::string_view::npos;
  for (probe::Label* label : {&call.label, &call.without_work, &call.captured, &call.nested}) {
    label->name = plain;
    label->schema = {.role = Role::kBegin, .traits = kApiCall, .category = "cuda"};
    if (label != &call.nested) label->schema.keys = kCallKeys;
  }
  call.captured.schema.constants = kCaptured;
  if (kind == CallKind::kWait) call.label.schema.traits |= kWaits;
  if (kind == CallKind::kLaunch) {
    call.label.schema.traits |= kLaunches;
    call.yields =
        plain.ends_with("GraphLaunch") ? kKernels | kCopies | kMemsets | kWholeGraphs : kKernels;
  }
}

void ApiCalls::widen(Scope scope) {
  if (scope <= scope_) return;
  for (const Call& call : calls_) {
    if (call.is_in(scope)) subscription_->set_callback(Client::kWeft, call.domain, call.id, true);
  }
  scope_ = scope;
}

bool ApiCalls::narrow(Scope scope) {
  if (scope == scope_ && !has_leftovers_) return true;
  scope_ = scope;
  has_leftovers_ = false;
  for (const Call& call : calls_) {
    if (call.is_in(scope) || call.is_control()) continue;
    if (call.kept_and_open > 0) {
      has_leftovers_ = true;
    } else {
      subscription_->set_callback(Client::kWeft, call.domain, call.id, false);
    }
  }
  return !has_leftovers_;
}

void ApiCalls::watch_controls(bool is_wanted) {
  for (const Call& call : calls_) {
    if (call.is_control())
      subscription_->set_callback(Client::kWeft, call.domain, call.id, is_wanted);
  }
}

bool ApiCalls::any_is_submitting() const {
  return std::ranges::any_of(
      calls_, [](const Call& call) { return call.kept_and_open > 0 && call.may_submit(); });
}

void ApiCalls::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                           const CUpti_CallbackData& data) {
  const Call* call = id < kMaxCallbackId ? by_id_[domain - 1][id] : nullptr;
  if (call == nullptr) return;
  if (call->is_control()) control(*call, data);
  data.callbackSite == CUPTI_API_ENTER ? enter(*call, data) : leave(*call, data);
}

void ApiCalls::control(const Call& call, const CUpti_CallbackData& data) {
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (call.kind == CallKind::kPause) probe::switch_process(false);
    if (call.kind == CallKind::kInstantiate) graphs_->begin_instantiation();
    return;
  }
  const auto result = static_cast<CUresult>(error_code(data));
  if (call.kind == CallKind::kResume) probe::switch_process(true);
  if (call.kind == CallKind::kInstantiate) graphs_->end_instantiation(result);
  if (call.kind == CallKind::kBeginCapture) graphs_->begin_capture(result);
  if (call.kind == CallKind::kEndCapture) graphs_->end_capture(result);
}

// Says nothing of a call outside the scope. It is counted first, so that whoever narrows the scope
// or stops keeping calls, and then looks, finds it.
std::optional<Kept> ApiCalls::decide(const Call& call) {
  ++call.kept_and_open;
  std::optional<Kept> kept;
  if (call.is_in(scope_)) kept = probe::is_recording() ? kept_.load() : kNothing;
  if (kept.value_or(kNothing) == kNothing) --call.kept_and_open;
  return kept;
}

void ApiCalls::enter(const Call& call, const CUpti_CallbackData& data) {
  CallStack& stack = call_stack;
  const uint32_t correlation = data.correlationId;
  if (stack.depth == stack.entries.size() || stack.last_dropped == correlation) return;

  // Each runtime call makes the driver's of the same meaning, under the same id. That adds nothing,
  // unless it shows the time that went into loading code.
  if (stack.depth > 0 && stack.entries[stack.depth - 1].correlation == correlation) {
    const bool keeps_calls = stack.entries[stack.depth - 1].keeps_calls;
    const bool is_recorded = keeps_calls && (records_all_ || call.kind == CallKind::kCompile ||
                                             call.kind == CallKind::kInstantiate);
    stack.entries[stack.depth++] = {&call, nullptr, correlation, keeps_calls, is_recorded};
    if (is_recorded) probe::begin(lane_, call.nested, {});
    return;
  }

  const std::optional<Kept> verdict = decide(call);
  if (!verdict) return;
  const Kept kept = *verdict;
  const uint64_t link = links_->of(correlation);
  verdicts_->note(link, kept);
  if (kept == kNothing) {
    stack.last_dropped = correlation;
    return;
  }
  const bool is_recorded = (kept & kCalls) != 0;
  stack.entries[stack.depth++] = {&call, &call.kept_and_open, correlation, is_recorded,
                                  is_recorded};
  if (!is_recorded) return;
  const probe::Label* label = (call.yields & ~kept) == 0 ? &call.label : &call.without_work;
  if (call.kind == CallKind::kLaunch && graphs_->any_is_captured()) label = &call.captured;
  probe::begin(lane_, *label, {&link, 1});
}

void ApiCalls::leave(const Call& call, const CUpti_CallbackData& data) {
  CallStack& stack = call_stack;
  // Nor has a call an entry that began before its callback was enabled, as those that start CUDA
  // do.
  size_t depth = stack.depth;
  while (depth > 0 && stack.entries[depth - 1].call != &call) --depth;
  if (depth == 0) return;
  for (; stack.depth > depth; stack.pop()) {  // calls whose own exits never came
    if (stack.entries[stack.depth - 1].is_recorded) probe::end(lane_);
  }
  if (stack.entries[depth - 1].is_recorded) end(call, data);
  stack.pop();
}

void ApiCalls::end(const Call& call, const CUpti_CallbackData& data) {
  const int code = call.has_error_code ? error_code(data) : 0;
  if (code != 0) {
    const auto value = static_cast<uint64_t>(code);
    probe::end_with(lane_, code == cudaErrorNotReady ? kEndNotReady : kEndFailed, {&value, 1});
  } else if (call.sync.stream >= 0 || call.sync.event >= 0) {
    end_synchronisation(call, data);
  } else {
    probe::end(lane_);
  }
}

// Done after the call has succeeded, since CUPTI would follow a bad handle.
void ApiCalls::end_synchronisation(const Call& call, const CUpti_CallbackData& data) {
  const auto* handles = static_cast<void* const*>(data.functionParams);
  uint32_t stream = 0;
  const bool has_stream =
      call.sync.stream >= 0 &&
      cupti_->cuptiGetStreamIdEx(data.context, static_cast<CUstream>(handles[call.sync.stream]),
                                 static_cast<uint8_t>(call.per_thread_stream),
                                 &stream) == CUPTI_SUCCESS;
  const bool has_event = call.sync.event >= 0;
  const std::array<uint64_t, 2> values = {
      stream, has_event ? reinterpret_cast<uintptr_t>(handles[call.sync.event]) : 0};
  if (has_stream && has_event) {
    probe::end_with(lane_, kEndWithBoth, values);
  } else if (has_stream) {
    probe::end_with(lane_, kEndWithStream, std::span(values).first(1));
  } else if (has_event) {
    probe::end_with(lane_, kEndWithEvent, std::span(values).last(1));
  } else {
    probe::end(lane_);
  }
}

}  // namespace weft::cuda
