#pragma once

#include <array>
#include <deque>

#include "adapters/cuda/call_kinds.hpp"
#include "adapters/cuda/cupti.hpp"
#include "adapters/cuda/links.hpp"
#include "probe/probe.hpp"

namespace weft::cuda {

// No release has half as many calls.
inline constexpr uint32_t kMaxCallbackId = 2048;

constexpr bool is_api_domain(CUpti_CallbackDomain domain) {
  return domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API;
}

// Records runtime and driver calls from CUPTI's callbacks. Unlike its activity records, these come
// on the calling thread as the call begins, so a call that hangs or is killed is in the trace.
class ApiCalls {
 public:
  ApiCalls(const Cupti& cupti, Links& links, wire::ApiCalls which);

  [[nodiscard]] bool wants(CUpti_CallbackDomain domain, CUpti_CallbackId id) const {
    return find(domain, id) != nullptr;
  }
  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

 private:
  struct Call {
    CallKind kind;
    SyncParameters sync;
    bool per_thread_stream;
    bool has_error_code;
    probe::Label label;
    probe::Label captured;  // Into a graph, so that it yields no work for now.
    probe::Label nested;    // Inside another call that has the same id, and owns the work.
  };

  [[nodiscard]] const Call* find(CUpti_CallbackDomain domain, CUpti_CallbackId id) const {
    return is_api_domain(domain) && id < kMaxCallbackId ? by_id_[domain - 1][id] : nullptr;
  }
  const Call& add_call(std::string_view name, CallKind kind);
  void enter(const Call& call, const CUpti_CallbackData& data);
  void leave(const Call& call, const CUpti_CallbackData& data);
  void end_synchronisation(const Call& call, const CUpti_CallbackData& data);

  const Cupti* cupti_;
  Links* links_;
  bool records_all_;
  probe::Lane lane_;
  std::deque<Call> calls_;
  std::array<std::array<const Call*, kMaxCallbackId>, 2> by_id_{};
  std::atomic<int> captures_ = 0;
};

}  // namespace weft::cuda
