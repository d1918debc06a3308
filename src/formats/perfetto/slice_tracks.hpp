// The slices of a Perfetto track must nest, and only so deep. These spread one of the trace's
// tracks over as many as it takes.
#pragma once

#include <functional>
#include <queue>
#include <tuple>
#include <variant>
#include <vector>

#include "formats/perfetto/track_tree.hpp"

namespace weft::formats::perfetto {

class LaneTracks {
 public:
  LaneTracks(TrackTree& tree, const trace::Track& lane);

  [[nodiscard]] Uuid first() const { return tracks_.front(); }

  // Ask for each of the lane's rows in turn.
  Uuid track_for(const trace::Event& event) {
    // No branches, as begins and ends come in no order that a processor could predict.
    depth_ -= static_cast<size_t>(event.role == Role::kEnd || event.role == Role::kAbandon);
    const size_t index = depth_ / kLevelsPerTrack;
    depth_ += static_cast<size_t>(event.role == Role::kBegin);
    if (index == tracks_.size()) add_deeper_track(event.time);
    return tracks_[index];
  }

 private:
  // Some releases of Perfetto drop slices from a depth of 255.
  static constexpr size_t kLevelsPerTrack = 250;

  void add_deeper_track(trace::Nanos time);

  TrackTree* tree_;
  Place place_;
  std::vector<Uuid> tracks_;
  size_t depth_ = 0;
};

template <class T>
using LowestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

// Gives each span the first track that is free. They all have one name, so Perfetto draws them as
// rows of one track. A span inside another is not nested in it, as it is no part of it.
class SpanTracks {
 public:
  SpanTracks(TrackTree& tree, const trace::Track& track);

  [[nodiscard]] Uuid first() const { return place_.track; }

  Uuid take(trace::Nanos time);
  void give_back(Uuid track) { free_.push(track); }

 private:
  TrackTree* tree_;
  Place place_;
  LowestFirst<Uuid> free_;
};

// Places the events of some of the trace's tracks, and ends their spans.
class SliceTracks {
 public:
  // Starts a run of `events`. There must be at least one track.
  SliceTracks(const trace::Trace& trace, TrackTree& tree, EventWriter& events,
              std::span<const trace::TrackId> tracks);

  // Ask for each event in order of time. It first writes the ends of the spans that are over.
  Uuid track_for(const trace::Event& event) {
    if (!ends_.empty()) end_spans_until(event.time);
    if (event.track != current_->first) current_ = tracks_.find(event.track);
    auto* lane = std::get_if<LaneTracks>(&current_->second);
    return lane != nullptr ? lane->track_for(event)
                           : track_for_span(std::get<SpanTracks>(current_->second), event);
  }
  void end_spans_until(trace::Nanos time);

 private:
  using Tracks = HashMap<trace::TrackId, std::variant<LaneTracks, SpanTracks>>;

  Uuid track_for_span(SpanTracks& tracks, const trace::Event& event);

  EventWriter* events_;
  Tracks tracks_;
  Tracks::iterator current_;
  LowestFirst<std::tuple<trace::Nanos, Uuid, SpanTracks*>> ends_;
};

}  // namespace weft::formats::perfetto
