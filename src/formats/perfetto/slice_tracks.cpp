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

SpanTracks::SpanTracks(TrackTree& tree, EventWriter& events, const trace::Track& track)
    : tree_(&tree), events_(&events), place_(tree.place(track)) {
  free_.push(place_.track);
}

Uuid SpanTracks::track_for(const trace::Event& event) {
  end_spans_until(event.time);
  if (event.role == Role::kMark) return place_.track;
  if (free_.empty()) free_.push(tree_->add_track(place_.parent, place_.name, event.time));
  const Uuid track = free_.top();
  free_.pop();
  busy_until_.emplace(event.end, track);
  return track;
}

void SpanTracks::end_spans_until(trace::Nanos time) {
  for (; !busy_until_.empty() && busy_until_.top().first <= time; busy_until_.pop()) {
    const auto [end, track] = busy_until_.top();
    events_->write_span_end(track, end);
    free_.push(track);
  }
}

}  // namespace weft::formats::perfetto
