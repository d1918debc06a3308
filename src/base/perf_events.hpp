// The perf events behind some metrics. The probe counts with them, and `weft doctor` tries them.
#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/metrics.hpp"

namespace weft {

struct PerfEvent {
  Reading reading;
  uint32_t type;
  uint64_t config;
  MetricSet metrics = metrics_where([this](const Metric& each) { return each.reading == reading; });
};

constexpr uint64_t read_misses_of(uint64_t cache) {
  return cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
}

// The events of a pair count at the same times, so their ratio holds even while the pairs take
// turns on the CPU's few counters. A larger group might never fit.
using PerfPair = std::array<PerfEvent, 2>;
inline constexpr std::array<PerfPair, 5> kPerfPairs = {{
    {{{Reading::kCycles, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
      {Reading::kInstructions, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}}},
    {{{Reading::kCacheReferences, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
      {Reading::kCacheMisses, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}}},
    {{{Reading::kBranches, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
      {Reading::kBranchMisses, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES}}},
    {{{Reading::kL1Misses, PERF_TYPE_HW_CACHE, read_misses_of(PERF_COUNT_HW_CACHE_L1D)},
      {Reading::kTlbMisses, PERF_TYPE_HW_CACHE, read_misses_of(PERF_COUNT_HW_CACHE_DTLB)}}},
    {{{Reading::kTaskClock, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
      {Reading::kUserFaults, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}}},
}};

// What reading a group's leader gives.
struct PerfGroupCounts {
  uint64_t events;
  uint64_t time_enabled;
  uint64_t time_running;
  std::array<uint64_t, 2> counts;
};

// Counts the calling thread in user mode, which needs no privilege at a perf_event_paranoid of 2.
// With a `leader` of -1 it starts a group, which is disabled. Returns -1 and sets errno on failure.
inline int open_perf_event(const PerfEvent& event, int leader) {
  perf_event_attr attributes{.type = event.type, .size = sizeof attributes, .config = event.config};
  attributes.read_format =
      PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.disabled = leader < 0 ? 1 : 0;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  return static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, 0, -1, leader, PERF_FLAG_FD_CLOEXEC));
}

// Why a reading is missing.
enum class Lack : uint8_t {
  kNone,
  kNoCounter,
  kForbidden,
  kNoDescriptors,
  kClosed,
  kCrowdedOut,
  kNoProcFile,
  kRefused,
};

constexpr Lack lack_of_perf_event(int error) {
  if (error == EACCES || error == EPERM || error == ENOSYS) return Lack::kForbidden;
  if (error == EMFILE || error == ENFILE) return Lack::kNoDescriptors;
  if (error == EBUSY || error == ENOSPC) return Lack::kCrowdedOut;
  return error == ENOMEM ? Lack::kRefused : Lack::kNoCounter;
}

constexpr std::string_view explain(Lack lack) {
  switch (lack) {
    case Lack::kNoCounter:
      return "this CPU or virtual machine has no such counter";
    case Lack::kForbidden:
      return "perf events are not allowed; kernel.perf_event_paranoid must be 2 or less, and a "
             "container must allow perf_event_open";
    case Lack::kNoDescriptors:
      return "too few file descriptors; raise ulimit -n";
    case Lack::kClosed:
      return "the program closed the counter's file descriptor";
    case Lack::kCrowdedOut:
      return "no counter of the CPU was free during a range; ask for fewer at once";
    case Lack::kNoProcFile:
      return "/proc/thread-self can't be read";
    default:
      return "the system refused a call";
  }
}

}  // namespace weft
