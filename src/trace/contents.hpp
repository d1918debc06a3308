// Small questions about a trace that analyses and exports both ask.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "trace/event_stream.hpp"

namespace weft::trace {

// If not, there is no need to read the trace for such events.
inline bool may_hold(const Trace& trace, Traits trait) {
  return std::ranges::any_of(trace.schemas,
                             [=](const Schema& schema) { return (schema.traits & trait) != 0; });
}

// Those that hold anything.
inline std::vector<TrackId> tracks_of(const Trace& trace, ProcessId process, TrackKind kind) {
  std::vector<TrackId> tracks = trace.tracks_of_process[process];
  std::erase_if(tracks, [&](TrackId track) {
    return trace.tracks[track].kind != kind || trace.blocks[track].empty();
  });
  return tracks;
}

inline std::vector<TrackId> all_lanes(const Trace& trace) {
  std::vector<TrackId> lanes;
  for (const Track& track : trace.tracks) {
    if (track.kind == TrackKind::kLane) lanes.push_back(track.id);
  }
  return lanes;
}

// A category and a name. Labels that differ in all else are still one range or counter to users.
using Title = std::pair<std::string_view, NameId>;

inline Title title_of(const Trace& trace, LabelId label) {
  return {trace.schema(label).category, trace.labels[label].name};
}

// Nothing, unless the event is a counter's.
inline std::optional<double> counter_value(const Trace& trace, const Event& event) {
  if (event.role != Role::kMark || event.values().empty()) return std::nullopt;
  if ((trace.schema(event.label).traits & kCounter) == 0) return std::nullopt;
  return std::bit_cast<double>(event.values().front());
}

}  // namespace weft::trace
