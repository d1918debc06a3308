#include "trace/eviction.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/problem_kinds.hpp"
#include "trace/recording_files.hpp"
#include "trace/whole_file.hpp"

namespace weft::trace {
namespace {

// Problems whose details are more or longer than this are counted without them.
constexpr size_t kMostDetails = 256;
constexpr size_t kMostDetailBytes = 4096;

Edge edge_before(const Trace& trace, uint32_t first_kept) {
  Edge edge{.segment = first_kept, .time = -kTimeLimit};
  for (const File& file : trace.files) {
    if (file.segment == first_kept) edge.time = std::max(edge.time, file.start);
    if (file.segment < first_kept) continue;
    edge.processes.insert(file.processes.begin(), file.processes.end());
    edge.threads.insert(file.threads.begin(), file.threads.end());
    edge.tracks.insert(file.tracks.begin(), file.tracks.end());
  }
  for (const Track& track : trace.tracks) {
    // Work can be drained before its launch is, and must not go without that.
    if (track.kind != TrackKind::kLane && !track.device) continue;
    for (const Block& block : trace.blocks[track.id]) {
      if (!edge.keeps(trace, block.file)) edge.time = std::max(edge.time, block.last);
    }
  }
  return edge;
}

void count_what_goes(const Trace& trace, const Edge& edge, const History& before,
                     History& history) {
  history.horizon = std::max(before.horizon, edge.time);
  history.events = before.events;
  history.unfinished = before.unfinished;
  for (const Track& track : trace.tracks) {
    uint64_t open_at_end = 0;
    for (const Block& block : trace.blocks[track.id]) {
      if (edge.keeps(trace, block.file) || trace.is_damaged(block)) continue;
      if (block.header.kind == BlockKind::kSpans)
        history.horizon = std::max(history.horizon, block.last);
      history.events += block.header.events;
      history.unfinished += block.header.unfinished;
      open_at_end = block.header.open_at_end;
    }
    if (!edge.tracks.contains(track.id)) history.unfinished += open_at_end;
  }
  for (const Process& process : trace.processes) {
    if (!edge.processes.contains(process.id))
      history.horizon = std::max(history.horizon, process.end.value_or(0));
  }
  history.processes = before.processes + trace.processes.size() - edge.processes.size();
  history.threads = before.threads + trace.threads.size() - edge.threads.size();
}

std::vector<Problem> problems_that_go(const Trace& trace, const Edge& edge,
                                      std::vector<Problem> found) {
  for (const File& file : trace.files) {
    if (file.segment >= edge.segment) continue;
    found.insert(found.end(), file.problems.begin(), file.problems.end());
  }
  const auto damaged = std::ranges::count_if(
      trace.damage->places, [&](const auto& place) { return !edge.keeps(trace, place.first); });
  found.push_back({problem::kDamagedBlocks, static_cast<uint64_t>(damaged), "since deleted"});
  const auto present =
      std::ranges::count_if(trace.files,
                            [&](const File& file) { return file.segment < edge.segment; }) -
      1;  // less the history
  found.push_back(
      {problem::kMissingSegments,
       edge.segment - trace.runs.begin()->history.first_segment - static_cast<uint64_t>(present)});

  std::map<std::pair<std::string, std::string>, uint64_t> counts;
  for (Problem& problem : found) {
    const bool has_room = counts.size() < kMostDetails && problem.detail.size() <= kMostDetailBytes;
    if (!has_room && !counts.contains({problem.kind, problem.detail})) problem.detail.clear();
    if (problem.count > 0) counts[{problem.kind, problem.detail}] += problem.count;
  }
  found.clear();
  for (const auto& [key, count] : counts) found.push_back({key.first, count, key.second});
  return found;
}

// The way back from the trace's ids and times to the recording's own.
class OwnTerms {
 public:
  explicit OwnTerms(const Run& run) : offset_(run.offset) {
    std::apply([&](auto&... own) { (invert(run, own), ...); }, ids_);
  }

  template <class Id>
  bool operator()(Id& id) const {
    id = std::get<HashMap<Id, Id>>(ids_).at(id);
    return true;
  }
  void translate(Nanos& time) const { time -= offset_; }

 private:
  template <class Id>
  static void invert(const Run& run, HashMap<Id, Id>& own) {
    for (const auto& [local, id] : run.ids<Id>()) own[id] = local;
  }

  Nanos offset_;
  IdMaps<ProcessId, ThreadId, DeviceId, TrackId> ids_;
};

}  // namespace

void start_history(const std::filesystem::path& stem, uint64_t id, const Recording& recording) {
  const History nothing;
  write_whole_file(history_path(stem), {.recording = id}, {.recording = recording}, &nothing);
}

uint64_t evict(const std::filesystem::path& stem, uint64_t id, uint32_t first_kept,
               uint32_t last_needed, const Fold& fold) {
  // If somebody has deleted the last that is needed, a later one says what goes on.
  RecordingFiles files = open_own_recording(stem, last_needed + 16);
  const auto last = std::ranges::lower_bound(files.segments, last_needed, {}, &OpenFile::segment);
  if (last != files.segments.end()) files.segments.erase(last + 1, files.segments.end());
  if (!files.history || files.segments.empty() || files.segments.back().segment < first_kept) {
    throw Error("a file of '{}' was removed during the run", stem.parent_path().string());
  }
  const uint32_t oldest = files.segments.front().segment;
  const Trace trace = open_trace(std::move(files));
  const Run& run = *trace.runs.begin();
  const Edge edge = edge_before(trace, first_kept);

  std::vector<Problem> found;
  History history = fold(trace, edge, found);
  history.first_segment = first_kept;
  count_what_goes(trace, edge, run.history, history);

  const OwnTerms own(run);
  Definitions definitions{.recording = run.recording,
                          .devices = {trace.devices.begin(), trace.devices.end()},
                          .problems = problems_that_go(trace, edge, std::move(found))};
  own.translate(definitions.recording->start);
  for (Device& device : definitions.devices) own(device.id);
  history.for_each_time([&](Nanos& time) { own.translate(time); });
  history.translate_places(own);

  const uint64_t bytes = write_whole_file(
      history_path(stem), {.segment = first_kept, .recording = id}, definitions, &history);
  for (uint32_t segment = oldest; segment < first_kept; ++segment) {
    unlink(segment_path(stem, segment).c_str());
  }
  return bytes;
}

}  // namespace weft::trace
