#pragma once

#include <optional>
#include <vector>

#include "analysis/tally.hpp"
#include "trace/launched_work.hpp"

namespace weft::analysis {

// Joins one process's calls to their device work, and follows each until it is known whether that
// completed. At an edge, the calls whose work may still come are left open for the next fold.
//
// An `order` numbers the begins of the process's ranges, so a range was open at a call of its
// thread if its order is not greater.
class LaunchLedger {
 public:
  LaunchLedger(const Scope& scope, trace::ProcessId process, Tally& tally);

  // Both return the time of the device work that was found. Call them by rising order.
  Nanos resume(const trace::OpenLaunch& launch, uint64_t order);
  Nanos add(const trace::Event& begin, trace::ThreadId thread, uint64_t order);

  [[nodiscard]] bool found_replayed_work() const { return !replayed_.empty(); }
  // The part of the time just returned that counts toward this range already, by its capture.
  Nanos captured_in(trace::LabelId range) { return tally_->captured.time_in(range, replayed_); }

  struct EndedRange {
    trace::ThreadId thread;
    uint64_t order;
    trace::LabelId label;
    bool is_finished;
    bool failed;
    std::optional<trace::LabelId> innermost;  // Of those that are still open.
  };
  void note(const EndedRange& range);

  void finish();

 private:
  struct Entry : trace::OpenLaunch {
    uint64_t order = 0;
    bool has_later_work = false;  // Beyond the edge.

    [[nodiscard]] bool is_in_doubt() const {
      return (awaits_work || unfinished_work) && (succeeded || !has_ended);
    }
  };
  Nanos take_work(Entry& entry);
  void follow(Entry entry);
  void conclude(const Entry& entry);
  void conclude_old_entries();

  const trace::Trace* trace_;
  trace::ProcessId process_;
  const trace::Edge* edge_;
  Tally* tally_;
  trace::LaunchedWork work_;
  std::vector<trace::Operation> replayed_;
  std::vector<Entry> entries_;  // by order
  size_t entries_kept_ = 0;     // by the last conclude_old_entries()
};

}  // namespace weft::analysis
