#include "formats/perfetto/slice_tracks.hpp"

#include <fmt/format.h>

namespace weft::formats::perfetto {

LaneTracks::LaneTracks(TrackTree& tree, const trace::Track& lane)
    : tree_(&tree), place_(tree.place(lane)), tracks_{place_.track} {}

void LaneTracks::add_deeper_track(trace::Nanos time) {
  const std::string name =
      fmt::format("{}, from depth {}", place_.name, tracks_.size() * kLevelsPerTrack);
  tracks_.push_back(tree_->add_track(place_.parent, name, time));
}

SpanTracks::SpanTracks(TrackTree& tree, const trace::Track& track)
    : tree_(&tree), place_(tree.place(track)) {
  free_.push(place_.track);
}

Uuid SpanTracks::take(trace::Nanos time) {
  if (free_.empty()) return tree_->add_track(place_.parent, place_.name, time);
  const Uuid track = free_.top();
  free_.pop();
  return track;
}

SliceTracks::SliceTracks(const trace::Trace& trace, TrackTree& tree, EventWriter& events,
                         std::span<const trace::TrackId> tracks)
    : events_(&events) {
  for (const trace::TrackId id : tracks) {
    const trace::Track& track = trace.tracks[id];
    if (track.kind == trace::TrackKind::kLane) {
      tracks_.try_emplace(id, LaneTracks(tree, track));
    } else {
      tracks_.try_emplace(id, SpanTracks(tree, track));
    }
  }
  current_ = tracks_.find(tracks.front());
  events.start_run(std::visit([](const auto& each) { return each.first(); }, current_->second));
}

Uuid SliceTracks::track_for_span(SpanTracks& tracks, const trace::Event& event) {
  if (event.role == Role::kMark) return tracks.first();
  const Uuid track = tracks.take(event.time);
  ends_.emplace(event.end, track, &tracks);
  return track;
}

void SliceTracks::end_spans_until(trace::Nanos time) {
  for (; !ends_.empty() && std::get<trace::Nanos>(ends_.top()) <= time; ends_.pop()) {
    const auto [end, track, owner] = ends_.top();
    events_->write_span_end(track, end);
    owner->give_back(track);
  }
}

}  // namespace weft::formats::perfetto
