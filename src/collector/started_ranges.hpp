#pragma once

#include <set>

#include "collector/arguments.hpp"
#include "collector/span_batch.hpp"
#include "collector/worker.hpp"

namespace weft::collector {

struct StartedRange {
  SpanTrack* track = nullptr;  // Null for one that is not recorded.
  trace::Label label;          // Without the keys of its arguments.
  trace::Ticks start = 0;
  Arguments arguments;
};

// Pairs the starts and stops of one process's ranges that any thread may stop. The two come on
// different streams, and so in either order.
class StartedRanges {
 public:
  void start(uint64_t id, StartedRange range, Worker& worker);
  void stop(uint64_t id, trace::Ticks time, const Arguments& arguments, Worker& worker);

  // Call each time that all streams have been drained. It writes down which ranges are open, so
  // that a kill can't lose them. Returns how many stops have turned out to have no start.
  uint64_t checkpoint(Worker& worker);
  // Writes all that are open as unfinished for good. Returns the same.
  uint64_t finish(Worker& worker);

  // Those that it may yet write to.
  [[nodiscard]] std::set<SpanTrack*> tracks() const;

 private:
  struct Stop {
    trace::Ticks time;
    Arguments arguments;
  };
  void list_open(Worker& worker);

  HashMap<uint64_t, StartedRange> open_;
  // A start is published before its stop, so it is at most one round of draining behind.
  HashMap<uint64_t, Stop> early_stops_;
  HashMap<uint64_t, Stop> older_stops_;
  std::set<SpanTrack*> listed_;  // Tracks whose last list of open ranges isn't empty.
  size_t changes_ = 0;
  trace::Ticks last_checkpoint_ = 0;
};

}  // namespace weft::collector
