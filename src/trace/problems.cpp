#include "trace/problems.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/problem_kinds.hpp"

namespace weft::trace {
namespace {

struct Explanation {
  std::string_view kind;
  std::string_view what;
  std::string_view advice;
};

constexpr auto kExplanations = std::to_array<Explanation>({
    {problem::kLostEvents, "Events lost because the collector or its storage fell behind",
     "Give --spool a local disk, or leave the collector a core."},
    {problem::kDiskFull, "Recordings that stopped so as not to fill their disk",
     "What came later is missing; free some space, or write elsewhere."},
    {problem::kLostDeviceRecords, "Device records that the runtime dropped or never finished",
     "Device totals are too low by that much."},
    {problem::kUnmatchedEnds, "Ends of ranges that were not open, and were ignored",
     "Pop each range once, on the thread that pushed it."},
    {problem::kTooDeep, "Ranges left out for nesting over 500,000 deep",
     "Look for a push that has no pop."},
    {problem::kTruncatedNames, "Names cut to 1 MiB", "Use shorter names."},
    {problem::kBadTimestamps, "Events left out for impossible times",
     "A newer driver may give better ones."},
    {problem::kBadSpanTimes, "Spans left out for their times",
     "Take times from weft_now(), or say which clock they are from."},
    {problem::kDroppedArguments, "Arguments left out", "An event keeps 32, with 1 MiB of text."},
    {problem::kMissingMetrics, "Processes that could not measure a metric",
     "Ranges that lack it show no value; all else is measured."},
    {problem::kClockSteps, "Jumps of the system's wall clock",
     "Device work that was in flight at a jump is misplaced by its size."},
    {problem::kCorruptBuffers, "Event buffers that the program overwrote",
     "Their events are missing; look for a stray write, say with AddressSanitizer."},
    {problem::kUnfollowedProcesses, "Processes that could not be followed",
     "Any events of theirs are missing."},
    {problem::kDeviceNotTraced, "Processes whose device work could not be recorded",
     "`weft doctor` checks the set-up."},
    {problem::kDeviceTracingGaps, "Gaps in the record of device work",
     "What the device did in a gap is missing."},
    {problem::kToolFailures, "Tools that could not run, or missed events",
     "The trace itself lacks nothing by this."},
    {problem::kMergedNames, "Deleted events that the statistics count under \"(other names)\"",
     "Totals are kept for 16,384 names; put what varies in an argument, not in the name."},
    {problem::kSkippedSnapshots, "Requests for a snapshot that came after the limit was reached",
     "--snapshots N raises it."},
    {problem::kMissingSegments, "Segments of a recording that are missing",
     "The statistics lack their events; read or copy the whole folder."},
    {problem::kIncomplete, "Recordings that are still running or were cut short",
     "All that was written is read."},
    {problem::kDamagedBlocks, "Damaged blocks",
     "All else is read; if this is a copy, copy the trace again."},
    {problem::kUnfinishedRanges, "Ranges that never ended",
     "Times leave them out; the stats view says which they are."},
    {problem::kStartedBeforeLaunch, "Device operations that seem to start before their launch",
     "The device's clock is mapped that far off; durations are not affected."},
    {problem::kNeverCompleted, "Launches whose work was not seen to complete",
     "The summary says which they are."},
    {problem::kWithoutLaunch, "Device operations whose launch is not in the trace",
     "They count as device time, but toward no range."},
});

}  // namespace

std::vector<Problem> problems_of(const Trace& trace) {
  std::map<std::pair<std::string, std::string>, uint64_t> counts;
  for (const File& file : trace.files) {
    for (const Problem& problem : file.problems)
      counts[{problem.kind, problem.detail}] += problem.count;
  }
  for (const Run& run : trace.runs) {
    if (!run.closed) ++counts[{problem::kIncomplete, ""}];
    counts[{problem::kMissingSegments, ""}] += run.missing_segments;
  }
  const std::scoped_lock lock(trace.damage->mutex);
  if (const auto& places = trace.damage->places; !places.empty()) {
    const auto& [file, offset] = *places.begin();
    const std::string where = fmt::format("the first at byte {} of {}", offset,
                                          trace.files[file].path.filename().string());
    counts[{problem::kDamagedBlocks, where}] = places.size();
  }

  std::vector<Problem> problems;
  for (const auto& [key, count] : counts) {
    if (count > 0) problems.push_back({key.first, count, key.second});
  }
  return problems;
}

bool counts_lost_events(const Problem& problem) {
  constexpr std::array kKinds = {problem::kLostEvents, problem::kLostDeviceRecords,
                                 problem::kTooDeep, problem::kBadTimestamps,
                                 problem::kBadSpanTimes};
  return std::ranges::find(kKinds, problem.kind) != kKinds.end();
}

std::string describe(const Problem& problem) {
  const auto* found = std::ranges::find(kExplanations, problem.kind, &Explanation::kind);
  const Explanation explanation =
      found != kExplanations.end()
          ? *found
          : Explanation{"", problem.kind, "A newer Weft can explain this."};
  const std::string detail = problem.detail.empty() ? "" : fmt::format(" ({})", problem.detail);
  return fmt::format("{}: {}{}. {}", explanation.what, problem.count, detail, explanation.advice);
}

}  // namespace weft::trace
