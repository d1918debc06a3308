// The names of the counters that say what a trace lacks. They are stored in traces and read by
// scripts. trace/problems.cpp has the sentence that goes with each.
#pragma once

namespace weft::problem {

inline constexpr const char* kLostEvents = "lost_events";
inline constexpr const char* kLostDeviceRecords = "lost_device_records";
inline constexpr const char* kUnmatchedEnds = "unmatched_ends";
inline constexpr const char* kTooDeep = "too_deep";
inline constexpr const char* kTruncatedNames = "truncated_names";
inline constexpr const char* kBadTimestamps = "bad_timestamps";
inline constexpr const char* kBadSpanTimes = "bad_span_times";
inline constexpr const char* kDroppedArguments = "dropped_arguments";
inline constexpr const char* kMissingMetrics = "missing_metrics";
inline constexpr const char* kClockSteps = "clock_steps";
inline constexpr const char* kCorruptBuffers = "corrupt_buffers";
inline constexpr const char* kDiskFull = "disk_full";
inline constexpr const char* kUnfollowedProcesses = "unfollowed_processes";
inline constexpr const char* kDeviceNotTraced = "device_not_traced";
inline constexpr const char* kDeviceTracingGaps = "device_tracing_gaps";
inline constexpr const char* kToolFailures = "tool_failures";
inline constexpr const char* kMergedNames = "merged_names";
inline constexpr const char* kSkippedSnapshots = "skipped_snapshots";

// Found when reading.
inline constexpr const char* kMissingSegments = "missing_segments";
inline constexpr const char* kIncomplete = "incomplete";
inline constexpr const char* kDamagedBlocks = "damaged_blocks";
inline constexpr const char* kUnfinishedRanges = "unfinished_ranges";
inline constexpr const char* kStartedBeforeLaunch = "started_before_launch";
inline constexpr const char* kWithoutLaunch = "without_launch";
inline constexpr const char* kNeverCompleted = "never_completed";

}  // namespace weft::problem
