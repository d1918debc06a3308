#pragma once

#include <set>

#include "collector/span_batch.hpp"

namespace weft::collector {

// Pairs the starts and stops of one process's ranges that any thread may stop. The two come on
// different streams, and so in either order.
class StartedRanges {
 public:
  StartedRanges(trace::Writer& writer, trace::ClockId clock) : writer_(&writer), clock_(clock) {}

  void start(uint64_t id, SpanTrack& track, const trace::Label& label, trace::Ticks time,
             SpanBatch& out);
  void stop(uint64_t id, trace::Ticks time, SpanBatch& out);

  // Call each time that all streams have been drained. It writes down which ranges are open, so
  // that a kill can't lose them. Returns how many stops have turned out to have no start.
  uint64_t checkpoint(trace::Ticks now, SpanBatch& out);
  // Writes all that are open as unfinished for good. Returns the same.
  uint64_t finish(trace::Ticks now, SpanBatch& out);

 private:
  struct Open {
    SpanTrack* track;
    trace::Label label;
    trace::Ticks start;
  };
  trace::Label unfinished(const trace::Label& label);
  void list_open(trace::Ticks now, SpanBatch& out);

  trace::Writer* writer_;
  trace::ClockId clock_;
  HashMap<uint64_t, Open> open_;
  // A start is published before its stop, so it is at most one round of draining behind.
  HashMap<uint64_t, trace::Ticks> early_stops_;
  HashMap<uint64_t, trace::Ticks> older_stops_;
  std::set<SpanTrack*> listed_;  // Tracks whose last list of open ranges isn't empty.
  size_t changes_ = 0;
};

}  // namespace weft::collector
