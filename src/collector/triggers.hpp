#pragma once

#include <mutex>
#include <vector>

#include "collector/clocks.hpp"
#include "collector/steering.hpp"

namespace weft::collector {

// What in the program's events calls for a snapshot: its own request, a crash, or a range that
// exceeds its limit. Workers call it at the same time.
class Triggers {
 public:
  Triggers(const Steering& steering, const Clocks& clocks);

  void ask(std::string_view reason, bool is_crash);

  [[nodiscard]] bool has_limits() const { return !limits_.empty(); }
  // For each label of a range, before its first use.
  void meet(const trace::Label& label);
  void range_ended(trace::LabelId label, trace::Ticks start, trace::Ticks end) {
    if (end > start && clocks_->nanos_in(end - start) > shortest_)
      check(label, clocks_->nanos_in(end - start));
  }
  // One that hangs would never call for its snapshot, so it does once it is well past its limit.
  // Call at intervals, with the time of the last call.
  void range_is_open(trace::LabelId label, trace::Ticks start, trace::Ticks last_look);

  std::vector<SnapshotRequest> take_requests();
  std::set<std::string> names_met();

 private:
  void check(trace::LabelId label, trace::Nanos length);
  void add(std::string reason);

  const Clocks* clocks_;
  std::vector<RangeLimit> limits_;
  trace::Nanos shortest_ = INT64_MAX;
  bool snapshots_crashes_;

  std::mutex mutex_;
  HashMap<trace::LabelId, const RangeLimit*> limit_of_;
  std::vector<trace::Label> held_;  // Or their ids would go to other names.
  std::vector<SnapshotRequest> requests_;
};

}  // namespace weft::collector
