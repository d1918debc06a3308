#pragma once

#include <array>
#include <deque>
#include <optional>

#include "adapters/cuda/call_kinds.hpp"
#include "adapters/cuda/graphs.hpp"
#include "adapters/cuda/links.hpp"
#include "adapters/cuda/subscription.hpp"
#include "adapters/cuda/verdicts.hpp"
#include "probe/probe.hpp"

namespace weft::cuda {

// Decides for each runtime and driver call whether it and its work are kept, and records it. Unlike
// CUPTI's activity records, its callbacks come on the calling thread as the call begins, so a call
// that hangs or is killed is in the trace.
class ApiCalls {
 public:
  ApiCalls(const Cupti& cupti, Subscription& subscription, Links& links, Verdicts& verdicts,
           Graphs& graphs, wire::ApiCalls which);

  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const CUpti_CallbackData& data);

  // The rest is for one thread at a time. Callbacks are enabled one by one, which leaves all other
  // calls at their full speed.
  enum class Scope : uint8_t { kNone, kThoseWithWork, kAll };
  void widen(Scope scope);
  // Returns false if it had to leave the callback of a call that was kept and has not ended.
  bool narrow(Scope scope);
  // The calls that pause, resume and build graphs are watched whatever the scope.
  void watch_controls(bool is_wanted);

  // What to keep of the calls that begin from now on, on threads that record.
  void keep(Kept kept) { kept_ = kept; }
  // Whether a call that was kept may still hand work to a device.
  [[nodiscard]] bool any_is_submitting() const;

 private:
  struct Call {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    CallKind kind;
    SyncParameters sync;
    bool per_thread_stream;
    bool has_error_code;
    Kept yields = kNothing;  // With all of these kept, a launch that has no work is a problem.
    mutable std::atomic<uint32_t> kept_and_open = 0;
    probe::Label label;
    probe::Label without_work;
    probe::Label captured;  // Into a graph, so that it yields no work for now.
    probe::Label nested;    // Inside another call that has the same id, and owns the work.

    [[nodiscard]] bool is_control() const;
    [[nodiscard]] bool may_submit() const;
    [[nodiscard]] bool is_in(Scope scope) const;
  };

  void add_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, std::string_view name);
  void control(const Call& call, const CUpti_CallbackData& data);
  std::optional<Kept> decide(const Call& call);
  void enter(const Call& call, const CUpti_CallbackData& data);
  void leave(const Call& call, const CUpti_CallbackData& data);
  void end(const Call& call, const CUpti_CallbackData& data);
  void end_synchronisation(const Call& call, const CUpti_CallbackData& data);

  const Cupti* cupti_;
  Subscription* subscription_;
  Links* links_;
  Verdicts* verdicts_;
  Graphs* graphs_;
  bool records_all_;
  probe::Lane lane_;
  std::atomic<Kept> kept_ = kNothing;
  std::atomic<Scope> scope_ = Scope::kNone;
  bool has_leftovers_ = false;  // callbacks that are enabled beyond it
  std::deque<Call> calls_;
  std::array<std::array<const Call*, kMaxCallbackId>, 2> by_id_{};
};

}  // namespace weft::cuda
