#include "analysis/stats.hpp"

#include <algorithm>

#include "analysis/tally.hpp"
#include "base/parallel.hpp"

namespace weft::analysis {
namespace {

using trace::TrackId;

// A piece of work that depends on no other.
struct Task {
  enum class Kind : uint8_t { kLane, kThreads, kThreadsWithLaunches, kSpans };

  Kind kind;
  std::vector<TrackId> tracks;
  size_t first = 0;  // blocks, where there is one track
  size_t end = 0;
  uint64_t bytes = 0;
};

class Planner {
 public:
  Planner(const trace::Trace& trace, size_t workers)
      : trace_(trace),
        task_bytes_(trace::stored_bytes(trace) / (8 * workers) + 1),
        has_launches_(has_launches(trace)) {}

  // The largest first, so that no worker starts a long one as the others finish.
  std::vector<Task> plan() {
    for (const std::vector<TrackId>& tracks : trace_.tracks_of_process) plan_process(tracks);
    std::ranges::stable_sort(tasks_, std::greater(), &Task::bytes);
    return std::move(tasks_);
  }

 private:
  void plan_process(const std::vector<TrackId>& tracks) {
    std::vector<TrackId> lanes;
    std::map<trace::ThreadId, std::vector<TrackId>> lanes_of_thread;
    bool uses_devices = has_launches_;  // A process can die before any of its work has finished.
    for (const TrackId id : tracks) {
      const trace::Track& track = trace_.tracks[id];
      if (trace_.blocks[id].empty()) continue;
      if (track.kind == trace::TrackKind::kLane) {
        lanes.push_back(id);
        lanes_of_thread[*track.thread].push_back(id);
      } else {
        uses_devices |= track.device.has_value();
        add_in_parts(Task::Kind::kSpans, id);
      }
    }
    if (uses_devices && !lanes.empty()) {
      add_whole(Task::Kind::kThreadsWithLaunches, lanes);
      return;
    }
    for (const auto& [thread, own] : lanes_of_thread) {
      own.size() == 1 ? add_in_parts(Task::Kind::kLane, own[0])
                      : add_whole(Task::Kind::kThreads, own);
    }
  }

  void add_whole(Task::Kind kind, const std::vector<TrackId>& lanes) {
    tasks_.push_back({.kind = kind, .tracks = lanes, .bytes = trace::stored_bytes(trace_, lanes)});
  }

  void add_in_parts(Task::Kind kind, TrackId track) {
    const std::vector<trace::Block>& blocks = trace_.blocks[track];
    for (size_t block = 0; block < blocks.size(); ++block) {
      if (block == 0 || tasks_.back().bytes >= task_bytes_)
        tasks_.push_back({kind, {track}, block});
      tasks_.back().end = block + 1;
      tasks_.back().bytes += blocks[block].header.stored_bytes;
    }
  }

  const trace::Trace& trace_;
  uint64_t task_bytes_;
  bool has_launches_;
  std::vector<Task> tasks_;
};

void fold_spans(trace::BlockReader& reader, TrackId track, size_t first, size_t end, Tally& tally) {
  const trace::Trace& trace = reader.trace();
  const bool on_device = trace.tracks[track].device.has_value();
  trace::Batch batch;
  for (size_t block = first; block < end; ++block) {
    if (!reader.read(trace.blocks[track][block], batch)) continue;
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
      ++tally.launches.operations;
      // Work whose call the user chose not to record misses none.
      tally.launches.linked += static_cast<uint64_t>(std::ranges::none_of(
          trace.schema(label).keys,
          [&](trace::KeyId key) { return trace.keys[key].type == ValueType::kLinkIn; }));
    }
  }
}

void run(const trace::Trace& trace, const Task& task, Progress& progress, Tally& tally) {
  const bool link_launches = task.kind == Task::Kind::kThreadsWithLaunches;
  trace::BlockReader reader(trace, trace::WithAttributes{link_launches}, &progress);
  if (task.kind == Task::Kind::kLane) {
    fold_lane(reader, task.tracks[0], task.first, task.end, tally);
  } else if (task.kind == Task::Kind::kSpans) {
    fold_spans(reader, task.tracks[0], task.first, task.end, tally);
  } else {
    fold_threads(reader, task.tracks, link_launches, tally);
  }
}

}  // namespace

bool has_launches(const trace::Trace& trace) {
  return std::ranges::any_of(
      trace.schemas, [](const trace::Schema& schema) { return (schema.traits & kLaunches) != 0; });
}

Stats compute_stats(const trace::Trace& trace, size_t workers) {
  // Starting a thread costs more than reading a small trace.
  workers = std::clamp<size_t>(trace::stored_bytes(trace) >> 14, 1, workers);
  Stats stats;
  const RowIndex index(trace, stats.rows);
  const std::vector<Task> tasks = Planner(trace, workers).plan();
  std::vector<Tally> tallies(workers, Tally(index));
  Progress progress("reading the trace", trace::stored_bytes(trace));
  parallel_for(tasks.size(), workers, [&](size_t task, size_t worker) {
    run(trace, tasks[task], progress, tallies[worker]);
  });

  Tally::merge(tallies, stats);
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
