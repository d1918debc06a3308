#include "adapters/cuda/switch_follower.hpp"

#include <utility>

#include "adapters/common/own_thread.hpp"
#include "base/problem_kinds.hpp"
#include "wire/ticks.hpp"

namespace weft::cuda {
namespace {

// Switching takes a third of a millisecond, which a short range that comes often must not pay.
constexpr long kLingerMillis = 20;
constexpr long kIdleMillis = 500;  // Nothing wakes the thread when the collector dies.
constexpr int kMillisForTheThread = 2000;

struct Category {
  Kept bit;
  std::string_view name;
  std::array<CUpti_ActivityKind, 2> kinds{};
};
constexpr auto kCategories = std::to_array<Category>(
    {{kCalls, "cuda"},
     {kKernels, "kernel", {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL}},
     {kCopies, "copy", {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2}},
     {kMemsets, "memset", {CUPTI_ACTIVITY_KIND_MEMSET}},
     {kWholeGraphs, "graph"},
     {kAllocations, "alloc", {CUPTI_ACTIVITY_KIND_MEMORY2}}});

Kept categories_on(wire::ApiCalls api_calls) {
  Kept kept = kNothing;
  for (const Category& category : kCategories) {
    if (probe::category_is_on(category.name)) kept |= category.bit;
  }
  return api_calls == wire::ApiCalls::kNone ? kept & ~kCalls : kept;
}

}  // namespace

SwitchFollower::SwitchFollower(const Cupti& cupti, Subscription& subscription, ApiCalls& calls,
                               Verdicts& verdicts, const wire::Settings& settings)
    : cupti_(&cupti),
      subscription_(&subscription),
      calls_(&calls),
      verdicts_(&verdicts),
      api_calls_(settings.api_calls),
      graphs_(settings.graphs),
      first_kept_(verdicts.run_of(0).kept) {}

Kept SwitchFollower::kept_at_start(const wire::Settings& settings) {
  return probe::switches().is_on ? categories_on(settings.api_calls) : kNothing;
}

bool SwitchFollower::start() {
  const std::scoped_lock lock(mutex_);
  if (!adapter::start_own_thread("weft-cuda-ctl", *this)) return false;
  owner_ = getpid();
  set_standing_orders(true);
  follow();
  return true;
}

void SwitchFollower::catch_up() {
  const probe::KeepErrno keep_errno;
  const probe::Switches switches = probe::switches();
  const Plan ready_for = ready_for_;
  if (ready_for == plan_for(switches, true) || (!switches.needs_devices && ready_for == Plan()))
    return;
  if (owner_ != getpid()) return;
  for (int waited = 0; waited < kMillisForTheThread && !is_stopped_; waited += 10) {
    const uint32_t followed = followed_;
    if (static_cast<int32_t>(followed - switches.changes) >= 0) return;
    adapter::sleep_while(followed_, followed, 10);
  }
}

void SwitchFollower::stop() {
  if (owner_ != getpid()) return;
  is_stopped_ = true;
  for (int waited = 0; waited < kMillisForTheThread; ++waited) {
    if (std::unique_lock(mutex_, std::try_to_lock)) return;
    usleep(1000);
  }
}

void SwitchFollower::run() {
  while (true) {
    std::unique_lock lock(mutex_);
    if (is_stopped_) return;
    const bool is_winding_down = follow();
    if (!is_winding_down && probe::settings() == nullptr) {  // The recording has ended.
      is_stopped_ = true;
      return set_standing_orders(false);
    }
    lock.unlock();
    probe::wait_for_change(followed_, is_winding_down ? kLingerMillis : kIdleMillis);
  }
}

// While nothing has ever been switched all calls share one verdict, and need not be asked.
SwitchFollower::Plan SwitchFollower::plan_for(const probe::Switches& switches,
                                              bool collects) const {
  if (!collects) return {};
  const Kept kept = categories_on(api_calls_);
  return {kept, asks_each_call_ || kept != first_kept_ || !switches.is_on || switches.count > 0 ||
                    switches.has_switched_threads};
}

bool SwitchFollower::follow() {
  // So whoever changes a switch either waits for this, or has its change seen by it.
  ready_for_ = {.is_known = false};
  const probe::Switches switches = probe::switches();
  const uint64_t now = wire::read_clock(CLOCK_MONOTONIC);
  if (std::exchange(was_needed_, switches.needs_devices)) {
    needed_until_ = now + (kLingerMillis * 1'000'000);
  }
  const Plan plan = plan_for(switches, switches.needs_devices || now < needed_until_);
  if (plan.asks_each_call) asks_each_call_ = true;

  // Calls are seen before they yield records, and kept only once they do.
  using enum ApiCalls::Scope;
  const auto scope = (plan.kept & kCalls) != 0 ? kAll
                     : plan.asks_each_call     ? kThoseWithWork
                                               : kNone;
  calls_->widen(scope);
  enabled_ |= plan.kept;
  calls_->keep(plan.kept & set_kinds(enabled_));

  // A call that was kept must get its records and its end, however long it takes.
  if (enabled_ != plan.kept && !calls_->any_is_submitting()) set_kinds(enabled_ = plan.kept);
  // A guest may still have CUPTI make records, of calls that will no longer be seen.
  const bool goes_blind = plan == Plan() && probe::settings() != nullptr;
  const bool is_settled =
      enabled_ == plan.kept && (!goes_blind || verdicts_->close()) && calls_->narrow(scope);

  ready_for_ = plan;
  followed_ = switches.changes;
  adapter::wake(followed_);
  probe::heed(switches.changes);
  return !is_settled || (!switches.needs_devices && plan != Plan());
}

// Returns the categories that CUPTI has not refused.
Kept SwitchFollower::set_kinds(Kept wanted) {
  Kept available = kNothing;
  for (const Category& category : kCategories) {
    for (const CUpti_ActivityKind kind : category.kinds)
      set_kind(kind, (wanted & category.bit) != 0);
    if (!refused_[category.kinds.front()]) available |= category.bit;
  }
  return available;
}

// What is needed even while nothing is recorded.
void SwitchFollower::set_standing_orders(bool are_wanted) {
  set_kind(CUPTI_ACTIVITY_KIND_DEVICE, are_wanted);
  // With this kind, CUPTI 13.0 crashes at the launch of a graph that was instantiated without it.
  if (graphs_ == wire::GraphDetail::kWhole) set_kind(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, are_wanted);
  calls_->watch_controls(are_wanted);
  for (const CUpti_CallbackId id : Graphs::kResourceCallbacks) {
    subscription_->set_callback(Client::kWeft, CUPTI_CB_DOMAIN_RESOURCE, id, are_wanted);
  }
  cupti_->cuptiGetLastError();  // Clears that of the ids that an older release lacks.
}

void SwitchFollower::set_kind(CUpti_ActivityKind kind, bool is_wanted) {
  if (kind == CUPTI_ACTIVITY_KIND_INVALID || refused_[kind]) return;
  const CUptiResult result = subscription_->set_kind(Client::kWeft, kind, is_wanted);
  if (result == CUPTI_SUCCESS || !is_wanted) return;
  refused_[kind] = true;
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    probe::report_problem(problem::kDeviceNotTraced, 1,
                          cupti_->describe("tracing kernels", result));
  } else {
    probe::report_problem(problem::kDeviceTracingGaps, 1,
                          cupti_->describe("activity kind " + std::to_string(kind), result));
  }
}

}  // namespace weft::cuda
