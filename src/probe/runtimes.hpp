// What keeps the adapters of several device runtimes in one process out of each other's way.
#pragma once

#include "probe/probe.hpp"

namespace weft::probe {

enum class Runtime : uint8_t { kCuda, kOpenCl, kSycl, kRocm };
inline constexpr size_t kRuntimes = 4;

// For describe_device() and spans. The trace gives the device its runtime's own number.
constexpr uint32_t device_id(Runtime runtime, uint32_t number) {
  return static_cast<uint32_t>(runtime) << wire::kDeviceNumberBits | number;
}

// An id for a call, for runtimes that have none of their own.
WEFT_EXPORT uint64_t new_link();

// While one of these exists, the work that this thread's calls give to a runtime further down is
// not that one's to record. So what SYCL submits through OpenCL counts once.
class WorkClaim {
 public:
  WorkClaim() { ++claims(); }
  WorkClaim(const WorkClaim&) = delete;
  WorkClaim& operator=(const WorkClaim&) = delete;
  ~WorkClaim() { --claims(); }

  static bool is_held() { return claims() > 0; }

 private:
  WEFT_EXPORT static uint32_t& claims();
};

// All work of that runtime's calls that had returned by this reading of CLOCK_MONOTONIC has been
// passed to span(), or is lost. Only tools need to know. Call it before the first call, too.
WEFT_EXPORT void work_delivered(Runtime runtime, uint64_t time);

// Called before an _exit or an exec, which skip the handlers that exit() runs, for an adapter that
// holds records back. It can be called from a signal handler, or in the child of a fork or vfork.
using LastChance = void (*)();
WEFT_EXPORT void set_last_chance(Runtime runtime, LastChance hook);
WEFT_EXPORT void give_last_chance();

}  // namespace weft::probe
