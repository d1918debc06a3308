// The slices of a Perfetto track must nest, and only so deep. These spread one of the trace's
// tracks over as many as it takes.
#pragma once

#include <functional>
#include <queue>
#include <utility>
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

// Gives each span the first track that is free. They all have one name, so Perfetto draws them as
// rows of one track. A span inside another is not nested in it, as it is no part of it.
class SpanTracks {
 public:
  SpanTracks(TrackTree& tree, EventWriter& events, const trace::Track& track);

  [[nodiscard]] Uuid first() const { return place_.track; }

  // Ask in order of start. It first writes the ends of the spans that are over by then.
  Uuid track_for(const trace::Event& event);
  void end_spans_until(trace::Nanos time);

 private:
  template <class T>
  using LowestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  TrackTree* tree_;
  EventWriter* events_;
  Place place_;
  LowestFirst<Uuid> free_;
  LowestFirst<std::pair<trace::Nanos, Uuid>> busy_until_;
};

}  // namespace weft::formats::perfetto
