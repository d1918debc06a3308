#include "adapters/cuda/api_calls.hpp"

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

// The calls that this thread is inside.
struct CallStack {
  struct Entry {
    const void* call;
    uint32_t correlation;
    bool is_recorded;
  };
  std::array<Entry, 8> entries;
  size_t depth;
};
thread_local CallStack call_stack;

}  // namespace

ApiCalls::ApiCalls(const Cupti& cupti, Links& links, wire::ApiCalls which)
    : cupti_(&cupti),
      links_(&links),
      records_all_(which == wire::ApiCalls::kAll),
      lane_(probe::add_lane("CUDA calls")) {
  if (which == wire::ApiCalls::kNone) return;
  for (const auto domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    for (CUpti_CallbackId id = 1; id < kMaxCallbackId; ++id) {
      const char* name = nullptr;
      if (cupti.cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || name == nullptr)
        continue;
      const CallKind kind = kind_of_call(plain_name(name));
      if (records_all_ || kind != CallKind::kOther) by_id_[domain - 1][id] = &add_call(name, kind);
    }
  }
  cupti.cuptiGetLastError();  // Clears that of the ids that don't exist.
}

const ApiCalls::Call& ApiCalls::add_call(std::string_view name, CallKind kind) {
  const std::string_view plain = plain_name(name);
  Call& call = calls_.emplace_back();
  call.kind = kind;
  call.sync = sync_parameters(plain);
  call.has_error_code = returns_error_code(plain);
  call.per_thread_stream = name.find("_pt") != std::string_view::npos;
  call.label.name = call.captured.name = call.nested.name = plain;
  const probe::Schema bare{.role = Role::kBegin, .traits = kApiCall, .category = "cuda"};
  call.label.schema = call.captured.schema = call.nested.schema = bare;
  call.label.schema.keys = call.captured.schema.keys = kCallKeys;
  call.captured.schema.constants = kCaptured;
  if (kind == CallKind::kWait) call.label.schema.traits |= kWaits;
  if (kind == CallKind::kLaunch) call.label.schema.traits |= kLaunches;
  return call;
}

void ApiCalls::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  const Call* call = find(domain, id);
  if (call == nullptr) return;
  const auto& site = *static_cast<const CUpti_CallbackData*>(data);
  site.callbackSite == CUPTI_API_ENTER ? enter(*call, site) : leave(*call, site);
}

void ApiCalls::enter(const Call& call, const CUpti_CallbackData& data) {
  CallStack& stack = call_stack;
  if (stack.depth == stack.entries.size()) return;
  // Each runtime call makes the driver's of the same meaning, under the same id. That adds nothing,
  // unless it shows the time that went into loading code.
  const bool is_nested =
      stack.depth > 0 && stack.entries[stack.depth - 1].correlation == data.correlationId;
  const bool is_recorded = !is_nested || records_all_ || call.kind == CallKind::kCompile;
  stack.entries[stack.depth++] = {&call, data.correlationId, is_recorded};
  if (!is_nested) {
    const uint64_t link = links_->of_call(data.correlationId);
    const bool may_be_captured =
        call.kind == CallKind::kLaunch && captures_.load(std::memory_order_relaxed) > 0;
    probe::begin(lane_, may_be_captured ? call.captured : call.label, {&link, 1});
  } else if (is_recorded) {
    probe::begin(lane_, call.nested, {});
  }
}

void ApiCalls::leave(const Call& call, const CUpti_CallbackData& data) {
  CallStack& stack = call_stack;
  // A call that began before its callback was enabled, as those that start CUDA do, has no entry.
  size_t depth = stack.depth;
  while (depth > 0 && stack.entries[depth - 1].call != &call) --depth;
  if (depth == 0) return;
  for (; stack.depth > depth; --stack.depth) {  // calls whose own exits never came
    if (stack.entries[stack.depth - 1].is_recorded) probe::end(lane_);
  }
  if (!stack.entries[--stack.depth].is_recorded) return;

  const bool has_code = call.has_error_code && data.functionReturnValue != nullptr;
  const int code = has_code ? *static_cast<const int*>(data.functionReturnValue) : 0;
  if (stack.depth == 0) {
    if (call.kind == CallKind::kBeginCapture && code == 0) ++captures_;
    if (call.kind == CallKind::kEndCapture && captures_ > 0) --captures_;
  }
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
