#include "analysis/stats.hpp"

#include <algorithm>

#include "analysis/tally.hpp"
#include "base/parallel.hpp"

namespace weft::analysis {
namespace {

using trace::TrackId;

// A piece of work that depends on no other.
struct Task {
  enum class Kind : uint8_t { kLane, kThread, kProcess, kSpans };

  Kind kind;
  uint64_t bytes = 0;
  std::vector<LanePart> lanes;
  trace::ProcessId process{};
  TrackId spans{};
  size_t first = 0;  // blocks of spans
  size_t end = 0;
};

class Planner {
 public:
  Planner(Scope& scope, size_t workers)
      : scope_(scope),
        trace_(scope.trace()),
        task_bytes_(workers == 1 ? UINT64_MAX : trace::stored_bytes(trace_) / (8 * workers) + 1),
        has_launches_(has_launches(trace_)) {}

  // The largest first, so that no worker starts a long one as the others finish.
  std::vector<Task> plan() {
    for (const trace::Process& process : trace_.processes) plan_process(process.id);
    std::ranges::stable_sort(tasks_, std::greater(), &Task::bytes);
    return std::move(tasks_);
  }

 private:
  void plan_process(trace::ProcessId process) {
    std::vector<TrackId> lanes;
    std::map<trace::ThreadId, std::vector<TrackId>> lanes_of_thread;
    bool uses_devices = has_launches_;  // A process can die before any of its work has finished.
    for (const TrackId id : trace_.tracks_of_process[process]) {
      const trace::Track& track = trace_.tracks[id];
      uses_devices |= track.device.has_value();
      if (trace_.blocks[id].empty()) continue;
      if (track.kind == trace::TrackKind::kLane) {
        lanes.push_back(id);
        lanes_of_thread[*track.thread].push_back(id);
      } else {
        add_spans(id);
      }
    }
    if ((uses_devices && !lanes.empty()) || !scope_.open_launches(process).empty()) {
      add_whole(Task::Kind::kProcess, lanes).process = process;
      return;
    }
    for (const auto& [thread, own] : lanes_of_thread) {
      if (own.size() == 1) {
        add_lane(own[0]);
      } else {
        add_whole(Task::Kind::kThread, own);
      }
    }
  }

  Task& add_whole(Task::Kind kind, const std::vector<TrackId>& lanes) {
    Task& task = tasks_.emplace_back(Task{kind, trace::stored_bytes(trace_, lanes)});
    for (const TrackId lane : lanes) task.lanes.push_back(scope_.part_of(lane));
    return task;
  }

  void add_lane(TrackId lane) {
    const std::vector<trace::Block>& blocks = trace_.blocks[lane];
    tasks_.push_back({.kind = Task::Kind::kLane, .lanes = {scope_.part_of(lane)}});
    for (size_t block = tasks_.back().lanes[0].stretch.from.block; block < blocks.size(); ++block) {
      if (tasks_.back().bytes >= task_bytes_) {
        tasks_.back().lanes[0].stretch.to = {block};
        tasks_.push_back({.kind = Task::Kind::kLane, .lanes = {{{lane, {block}}}}});
      }
      tasks_.back().bytes += blocks[block].header.stored_bytes;
    }
  }

  void add_spans(TrackId track) {
    const std::vector<trace::Block>& blocks = trace_.blocks[track];
    for (size_t block = 0; block < blocks.size(); ++block) {
      if (block == 0 || tasks_.back().bytes >= task_bytes_)
        tasks_.push_back({.kind = Task::Kind::kSpans, .spans = track, .first = block});
      tasks_.back().end = block + 1;
      tasks_.back().bytes += blocks[block].header.stored_bytes;
    }
  }

  Scope& scope_;
  const trace::Trace& trace_;
  uint64_t task_bytes_;
  bool has_launches_;
  std::vector<Task> tasks_;
};

void fold_spans(trace::BlockReader& reader, const Scope& scope, const Task& task, Tally& tally) {
  const trace::Trace& trace = reader.trace();
  const bool on_device = trace.tracks[task.spans].device.has_value();
  trace::Batch batch;
  for (size_t index = task.first; index < task.end; ++index) {
    const trace::Block& block = trace.blocks[task.spans][index];
    if (!scope.takes(block) || !reader.read(block, batch)) continue;
    for (size_t row = 0; row < batch.size(); ++row) {
      const trace::LabelId label = batch.labels[row];
      const Role role = trace.roles[label];
      const Nanos duration = batch.ends[row] - batch.times[row];
      if (role == Role::kUnfinishedSpan) {
        ++tally.totals(label).unfinished;
      } else {
        tally.add(label, duration, duration).on_device |= on_device;
      }
      if (!on_device || role != Role::kSpan) continue;
      for (const trace::LabelId range : tally.captured.in(trace::captured_in(trace, batch, row))) {
        add_to(tally.totals(range).launched, duration);
      }
      ++tally.launches.operations;
      // Work whose call the user chose not to record misses none.
      tally.launches.linked += static_cast<uint64_t>(std::ranges::none_of(
          trace.schema(label).keys,
          [&](trace::KeyId key) { return trace.keys[key].type == ValueType::kLinkIn; }));
    }
  }
}

// Making a reader costs more than reading a short-lived thread, so each worker keeps its own.
struct Readers {
  trace::BlockReader plain;
  trace::BlockReader with_attributes;
};

void run(const Scope& scope, const Task& task, Readers& readers, Tally& tally) {
  switch (task.kind) {
    case Task::Kind::kLane:
      fold_lane(readers.plain, task.lanes[0], tally);
      break;
    case Task::Kind::kThread:
      fold_thread(readers.plain, task.lanes, tally);
      break;
    case Task::Kind::kProcess:
      fold_process(readers.with_attributes, scope, task.process, task.lanes, tally);
      break;
    case Task::Kind::kSpans:
      fold_spans(tally.captured.any() ? readers.with_attributes : readers.plain, scope, task,
                 tally);
  }
}

}  // namespace

void fold_scope(Scope& scope, std::span<Tally> tallies, Progress* progress, Stats& into) {
  const std::vector<Task> tasks = Planner(scope, tallies.size()).plan();
  std::vector<Readers> readers;
  while (readers.size() < tallies.size()) {
    readers.push_back({{scope.trace(), trace::WithAttributes::kNo, progress},
                       {scope.trace(), trace::WithAttributes::kYes, progress}});
  }
  parallel_for(tasks.size(), tallies.size(), [&](size_t task, size_t worker) {
    run(scope, tasks[task], readers[worker], tallies[worker]);
  });
  for (const trace::Run& run : scope.trace().runs) tallies[0].add_history(scope.trace(), run);
  Tally::merge(tallies, into);
}

bool has_launches(const trace::Trace& trace) {
  return std::ranges::any_of(
      trace.schemas, [](const trace::Schema& schema) { return (schema.traits & kLaunches) != 0; });
}

Stats compute_stats(const trace::Trace& trace, size_t workers) {
  // Starting a thread costs more than reading a small trace.
  workers = std::clamp<size_t>(trace::stored_bytes(trace) >> 14, 1, workers);
  Stats stats;
  const RowIndex index(trace, stats.rows);
  std::vector<Tally> tallies(workers, Tally(index));
  Progress progress("reading the trace", trace::stored_bytes(trace));
  Scope scope(trace);
  fold_scope(scope, tallies, &progress, stats);

  for (StatsRow& row : stats.rows) {
    row.totals.durations.seal();
    if (row.is_left_out()) continue;
    add_to(row.totals.on_device ? stats.device_time : stats.host_time, row.totals.self);
  }
  return stats;
}

double Stats::percent(const StatsRow& row) const {
  const Nanos whole = row.totals.on_device ? device_time : host_time;
  return whole > 0 ? 100 * static_cast<double>(row.totals.self) / static_cast<double>(whole) : 0;
}

}  // namespace weft::analysis
