#include "analysis/overview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/parallel.hpp"
#include "base/problem_kinds.hpp"
#include "trace/block_reader.hpp"
#include "trace/problems.hpp"

namespace weft::analysis {
namespace {

// From the headers of the blocks that were not found to be damaged.
void count_events(const trace::Trace& trace, Overview& overview) {
  for (const std::vector<trace::Block>& blocks : trace.blocks) {
    uint64_t open_at_end = 0;
    for (const trace::Block& block : blocks) {
      if (trace.is_damaged(block)) continue;
      overview.events += block.header.events;
      overview.unfinished_ranges += block.header.unfinished;
      open_at_end = block.header.open_at_end;
    }
    overview.unfinished_ranges += open_at_end;
  }
}

void add_history(const trace::History& history, Overview& overview) {
  overview.evicted_events += history.events;
  overview.unfinished_ranges += history.unfinished;
  overview.processes += history.processes;
  overview.threads += history.threads;
  if (history.events > 0) overview.kept_from = std::max(overview.kept_from, history.horizon);
}

void add_problem(Overview& overview, const char* kind, uint64_t count, std::string detail = "") {
  if (count > 0) overview.problems.push_back({kind, count, std::move(detail)});
}

}  // namespace

Overview overview_of(const trace::Trace& trace, const Stats& stats) {
  Overview overview{.launches = stats.launches, .problems = trace::problems_of(trace)};
  std::set<std::string_view> hosts;
  bool lacks_segments = false;
  for (const trace::Run& run : trace.runs) {
    hosts.insert(run.recording.host);
    overview.complete &= run.closed;
    lacks_segments |= run.missing_segments > 0;
    add_history(run.history, overview);
  }
  for (const trace::File& file : trace.files) overview.bytes += file.bytes;
  overview.processes += trace.processes.size();
  overview.threads += trace.threads.size();
  overview.hosts = hosts.size();
  overview.complete &= trace.damage->places.empty() && !lacks_segments;
  count_events(trace, overview);
  for (const trace::Problem& problem : overview.problems) {
    if (trace::counts_lost_events(problem)) overview.lost_events += problem.count;
  }

  const LaunchCheck& launches = stats.launches;
  overview.without_launch = launches.operations - std::min(launches.linked, launches.operations);
  add_problem(overview, problem::kUnfinishedRanges, overview.unfinished_ranges);
  add_problem(overview, problem::kNeverCompleted, launches.never_completed);
  add_problem(overview, problem::kStartedBeforeLaunch, launches.started_before_launch,
              fmt::format("by up to {} ns", launches.most_early));
  // With no call at all in the trace, the user chose not to record them.
  if (!lacks_segments &&
      std::ranges::find(trace.keys, ValueType::kLinkOut, &trace::Key::type) != trace.keys.end()) {
    add_problem(overview, problem::kWithoutLaunch, overview.without_launch);
  }
  return overview;
}

Overview compute_overview(const trace::Trace& trace, size_t workers) {
  // Only a full reading can check launches against the work that they launched.
  if (!trace.devices.empty() || has_launches(trace))
    return overview_of(trace, compute_stats(trace, workers));

  Progress progress("checking the trace", trace::stored_bytes(trace));
  parallel_for(trace.tracks.size(), workers, [&](size_t track, size_t /*worker*/) {
    trace::BlockReader reader(trace, trace::WithAttributes::kNo, &progress);
    for (const trace::Block& block : trace.blocks[static_cast<trace::TrackId>(track)]) {
      reader.verify(block);
    }
  });
  return overview_of(trace, {});
}

Table overview_table(const trace::Trace& trace, const Overview& overview) {
  const auto column = [](std::string_view key, std::string_view heading, Unit unit, auto value,
                         bool hide_if_zero = false) {
    Cell cell;
    if constexpr (std::is_unsigned_v<decltype(value)> && !std::is_same_v<decltype(value), bool>) {
      cell = static_cast<int64_t>(value);
    } else {
      cell = value;
    }
    return Column{key, heading, unit, Need::kAlways, [cell](size_t) { return cell; }, hide_if_zero};
  };
  using enum Unit;
  const LaunchCheck& launches = overview.launches;
  return {
      .columns =
          {
              column("command", "command", kPlain, Name{trace.runs.begin()->recording.command}),
              column("format_version", "format version", kPlain, trace.format_version),
              column("complete", "complete", kPlain, overview.complete),
              column("duration_ns", "duration", kNanos, trace.duration),
              column("bytes", "size", kBytes, overview.bytes),
              column("hosts", "hosts", kCount, overview.hosts),
              column("processes", "processes", kCount, overview.processes),
              column("threads", "threads", kCount, overview.threads),
              column("events", "events", kCount, overview.events),
              column("evicted_events", "evicted events", kCount, overview.evicted_events, true),
              column("kept_from_ns", "events kept from", kNanos, overview.kept_from, true),
              column("lost_events", "lost events", kCount, overview.lost_events),
              column("unfinished_ranges", "unfinished ranges", kCount, overview.unfinished_ranges),
              column("device_operations", "device operations", kCount, launches.operations, true),
              column("without_launch", "without a launch", kCount, overview.without_launch, true),
              column("started_before_launch", "started before launch", kCount,
                     launches.started_before_launch, true),
          },
      .rows = 1};
}

}  // namespace weft::analysis
