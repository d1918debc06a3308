#pragma once

#include <map>

#include "collector/started_ranges.hpp"

namespace weft::collector {

// Finds the range that each stop by name means: the latest of that name that its own thread has
// started, or else any thread. That depends on the order of events over all threads, so they wait
// here until none can be missing.
class NamedRanges {
 public:
  void start(uint32_t thread, std::string_view name, StartedRange range);
  void stop(uint32_t thread, std::string_view name, trace::Ticks time);

  // For when all that happened before `time` has been drained. Passes that on under ids, and
  // returns how many stops found no range.
  uint64_t settle(trace::Ticks time, StartedRanges& started, Worker& worker);

  // Adds those that the waiting events are for.
  void add_tracks(std::set<SpanTrack*>& tracks) const {
    for (const Event& event : waiting_) tracks.insert(event.range.track);
  }

 private:
  struct Event {
    bool is_start;
    uint32_t thread;
    std::string name;
    StartedRange range;  // Of a stop, only the time.
  };
  struct Open {
    uint64_t id;  // They rise.
    bool is_recorded;
  };
  using ByThread = std::map<uint32_t, std::vector<Open>>;

  std::optional<Open> take_latest(const Event& stop);

  std::vector<Event> waiting_;
  HashMap<std::string, ByThread> open_;
  uint64_t last_id_ = uint64_t{1} << 62;  // Above those that the probe gives.
};

}  // namespace weft::collector
