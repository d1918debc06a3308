// What --metrics can measure of a range. This one table drives the command line, the probe and the
// reports.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft {

// A number that the system gives. Those of one source are next to each other.
enum class Reading : uint8_t {
  kProcessCpu,
  kThreadCpu,
  kCore,
  // From getrusage.
  kUserTime,
  kKernelTime,
  kPageFaults,
  kMajorFaults,
  kSwitches,
  kPreemptions,
  // From /proc.
  kRss,
  kPeakRss,
  kVirtualMemory,
  kBytesRead,
  kBytesWritten,
  // From perf events. See perf_events.hpp.
  kCycles,
  kInstructions,
  kCacheReferences,
  kCacheMisses,
  kBranches,
  kBranchMisses,
  kL1Misses,
  kTlbMisses,
  kTaskClock,
  kUserFaults,
  // Worked out from others.
  kEstimated,  // How much of its time a perf event had to do without a counter, at the worst.
};
inline constexpr size_t kReadings = static_cast<size_t>(Reading::kEstimated) + 1;

struct Metric {
  // What a range makes of a reading, and with that, how a report adds up several ranges.
  enum class Form : uint8_t {
    kCount,   // its rise; their sum
    kGrowth,  // its change, which may be a fall; their sum
    kLevel,   // its value at the end; the highest
    kShare,   // its rise, in percent of the most it could be; their mean, weighted by duration
    kPlace,   // its value at the end; the set of them
  };
  enum class Unit : uint8_t { kNumber, kNanos, kBytes, kPercent };

  std::string_view name;  // In --metrics, where it asks for every row that has it.
  std::string_view key;   // In traces, CSV and JSON, so it never changes.
  std::string_view heading;
  Reading reading;
  Form form;
  Unit unit;
};

inline constexpr auto kMetrics = [] {
  using enum Reading;
  using enum Metric::Form;
  using enum Metric::Unit;
  return std::to_array<Metric>({
      {"thread_cpu", "thread_cpu_ns", "thread CPU", kThreadCpu, kCount, kNanos},
      {"process_cpu", "process_cpu_ns", "process CPU", kProcessCpu, kCount, kNanos},
      {"user_time", "user_ns", "user", kUserTime, kCount, kNanos},
      {"kernel_time", "kernel_ns", "kernel", kKernelTime, kCount, kNanos},
      {"cpu_util", "cpu_percent", "CPU use", kThreadCpu, kShare, kPercent},
      {"page_faults", "page_faults", "faults", kPageFaults, kCount, kNumber},
      {"page_faults", "major_faults", "major", kMajorFaults, kCount, kNumber},
      {"context_switches", "context_switches", "switches", kSwitches, kCount, kNumber},
      {"context_switches", "preemptions", "preempted", kPreemptions, kCount, kNumber},
      {"rss", "rss_bytes", "RSS", kRss, kLevel, kBytes},
      {"rss", "rss_growth_bytes", "RSS grew", kRss, kGrowth, kBytes},
      {"peak_rss", "peak_rss_bytes", "peak RSS", kPeakRss, kLevel, kBytes},
      {"peak_rss", "peak_rss_growth_bytes", "peak grew", kPeakRss, kGrowth, kBytes},
      {"virtual_memory", "virtual_bytes", "virtual", kVirtualMemory, kLevel, kBytes},
      {"virtual_memory", "virtual_growth_bytes", "virtual grew", kVirtualMemory, kGrowth, kBytes},
      {"bytes_read", "read_bytes", "read", kBytesRead, kCount, kBytes},
      {"bytes_written", "written_bytes", "written", kBytesWritten, kCount, kBytes},
      {"core", "core", "cores", kCore, kPlace, kNumber},
      {"cycles", "cycles", "cycles", kCycles, kCount, kNumber},
      {"instructions", "instructions", "instructions", kInstructions, kCount, kNumber},
      {"cache_references", "cache_references", "cache refs", kCacheReferences, kCount, kNumber},
      {"cache_misses", "cache_misses", "cache misses", kCacheMisses, kCount, kNumber},
      {"branches", "branches", "branches", kBranches, kCount, kNumber},
      {"branch_misses", "branch_misses", "branch misses", kBranchMisses, kCount, kNumber},
      {"l1_misses", "l1_misses", "L1 misses", kL1Misses, kCount, kNumber},
      {"tlb_misses", "tlb_misses", "TLB misses", kTlbMisses, kCount, kNumber},
      {"task_clock", "task_clock_ns", "task clock", kTaskClock, kCount, kNanos},
      {"user_faults", "user_faults", "user faults", kUserFaults, kCount, kNumber},
      // It comes with any perf event.
      {"", "estimated_percent", "estimated", kEstimated, kShare, kPercent},
  });
}();

// A bit for each row of kMetrics.
using MetricSet = uint64_t;
inline constexpr MetricSet kAllMetrics = (MetricSet{1} << kMetrics.size()) - 1;

constexpr bool has(MetricSet metrics, size_t row) { return ((metrics >> row) & 1) != 0; }

template <class Test>
constexpr MetricSet metrics_where(Test test) {
  MetricSet metrics = 0;
  for (size_t row = 0; row < kMetrics.size(); ++row) {
    if (test(kMetrics[row])) metrics |= MetricSet{1} << row;
  }
  return metrics;
}

// The metrics that need any of a run of readings.
template <Reading kFirst, Reading kLast = kFirst>
inline constexpr MetricSet kMetricsOf = metrics_where(
    [](const Metric& metric) { return kFirst <= metric.reading && metric.reading <= kLast; });

inline constexpr MetricSet kPerfMetrics = kMetricsOf<Reading::kCycles, Reading::kUserFaults>;

// Takes names in any case, or "all", between commas or spaces. Throws an Error for an unknown one.
MetricSet parse_metrics(std::string_view list);

}  // namespace weft
