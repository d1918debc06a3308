#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "trace/definitions.hpp"
#include "trace/lane.hpp"

namespace weft::trace {

// A track's last block of open spans, and the labels and starts in it.
struct OpenSpanList {
  ClockId clock{};
  std::string block;
  std::vector<OpenRange> spans;
};

// What a new segment has to say again in order to stand alone: all that has not ended.
struct Carryover {
  Recording recording;
  std::optional<Outcome> outcome;
  std::map<ProcessId, Process> processes;
  std::map<ThreadId, Thread> threads;
  std::map<DeviceId, Device> devices;
  std::map<TrackId, Track> tracks;
  std::map<ClockId, std::vector<Anchor>> anchors;
  std::map<TrackId, Lane> open_lanes;  // As their last blocks left them.
  std::map<TrackId, OpenSpanList> open_spans;
  std::set<ThreadId> retired_threads;
  std::set<TrackId> retired_tracks;

  void note(const Process& process) { processes[process.id] = process; }
  void note(const Thread& thread) { threads[thread.id] = thread; }
  void note(const Device& device) { devices[device.id] = device; }
  void note(const Track& track) { tracks[track.id] = track; }
  void note(const Anchor& anchor) { anchors[anchor.clock].push_back(anchor); }
  // For a lane whose block has just been written.
  void note(const Lane& lane);
  void note(TrackId track, OpenSpanList list);

  // Forgets what has ended, and the anchors that no event of a later segment can need.
  void prune();
  [[nodiscard]] std::vector<LabelId> labels_in_use() const;
};

}  // namespace weft::trace
