#pragma once

#include <deque>
#include <future>
#include <optional>
#include <string>

#include "collector/record.hpp"
#include "trace/eviction.hpp"
#include "trace/writer.hpp"

namespace weft::collector {

// Holds a recording to the size or the length of time that is to be kept: it says when a segment is
// full, and folds and deletes the oldest in the background.
class FlightRecorder {
 public:
  // Throws an Error if the recording's history can't be started.
  FlightRecorder(trace::Writer& writer, const trace::Recording& recording, Keep keep,
                 trace::Fold fold);

  [[nodiscard]] bool wants_new_segment() const;
  // Call it just after a flush, with a time before the clocks' last anchors.
  void start_segment(trace::Nanos time);
  // Returns whether a burst has ended any since the last call. They then need anchors after them.
  bool note_ended_segments();
  // All that had been published when the flush began is with the writer.
  void note_flush();

  // Starts to evict what is due. Both throw an Error if an eviction has failed.
  void attend();
  // Evicts all that is due and has been written. No thread is left running.
  void catch_up();

  // For `weft ctl status`.
  [[nodiscard]] std::string describe() const;

 private:
  struct Segment {
    trace::Writer::Extent extent;
    trace::Nanos end = 0;
    // Where the first flush ended that began after it. It can go once that is written.
    std::optional<trace::Writer::Extent> free_at;
  };

  [[nodiscard]] size_t due_segments() const;
  void start_eviction(size_t due);
  void finish_eviction();

  trace::Writer* writer_;
  Keep keep_;
  trace::Fold fold_;
  uint64_t segment_bytes_;
  trace::Nanos segment_time_;

  std::deque<Segment> closed_;  // The oldest first.
  trace::Nanos kept_from_;
  trace::Nanos segment_start_;
  uint64_t history_bytes_ = 0;
  size_t evicting_ = 0;  // How many of the closed segments.
  std::future<uint64_t> eviction_;
};

}  // namespace weft::collector
