#pragma once

#include <sys/types.h>

#include <atomic>
#include <bitset>
#include <mutex>

#include "adapters/cuda/api_calls.hpp"
#include "adapters/cuda/graphs.hpp"
#include "probe/switches.hpp"

namespace weft::cuda {

// Has CUPTI collect what the probe's switches ask for, and nothing while they ask for nothing. It
// only has to be early and late enough: the exact edges are drawn call by call, in ApiCalls.
class SwitchFollower {
 public:
  SwitchFollower(const Cupti& cupti, Subscription& subscription, ApiCalls& calls,
                 Verdicts& verdicts, const wire::Settings& settings);

  // What is to be kept of a call that begins now and is never seen.
  static Kept kept_at_start(const wire::Settings& settings);

  bool start();
  // Returns once CUPTI is ready for the switches as they are now. The thread does the work, so
  // that a caller that holds one of CUDA's locks, as a signal handler may, can't hang for good.
  void catch_up();
  // Leaves CUPTI as it is from now on, because CUDA is about to be torn down.
  void stop();

  void run();

 private:
  struct Plan {
    Kept kept = kNothing;
    bool asks_each_call = false;  // whether it is recorded, even if calls themselves are not
    bool is_known = true;
    uint8_t padding = 0;
    bool operator==(const Plan&) const = default;
  };
  [[nodiscard]] Plan plan_for(const probe::Switches& switches, bool collects) const;

  // Returns whether something is still to be switched off, once its time has come.
  bool follow();
  Kept set_kinds(Kept wanted);
  void set_standing_orders(bool are_wanted);
  void set_kind(CUpti_ActivityKind kind, bool is_wanted);

  const Cupti* cupti_;
  Subscription* subscription_;
  ApiCalls* calls_;
  Verdicts* verdicts_;
  wire::ApiCalls api_calls_;
  wire::GraphDetail graphs_;
  Kept first_kept_;
  pid_t owner_ = 0;  // The child of a fork has no such thread.

  std::mutex mutex_;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<Plan> ready_for_;
  std::atomic<uint32_t> followed_ = 0;  // The probe's count of changes.
  std::atomic<bool> asks_each_call_ = false;
  uint64_t needed_until_ = 0;
  bool was_needed_ = false;
  Kept enabled_ = kNothing;
  std::bitset<kMaxKinds> refused_;
};

}  // namespace weft::cuda
