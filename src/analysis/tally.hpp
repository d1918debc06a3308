// The partial results of the statistics, and the folds that fill them.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <tuple>

#include "analysis/captured_work.hpp"
#include "analysis/scope.hpp"
#include "analysis/stats.hpp"
#include "trace/block_reader.hpp"

namespace weft::analysis {

// Which row each label counts toward. All workers share it.
struct RowIndex {
  // Appends a row for each distinct category and name.
  RowIndex(const trace::Trace& trace, std::vector<StatsRow>& rows);

  IdVector<trace::LabelId, uint32_t> row_of;
  mutable std::vector<std::atomic<uint32_t>> exact_values;  // by row
  CapturedRanges captured;
};

// What one worker has seen.
class Tally {
 public:
  explicit Tally(const RowIndex& index)
      : captured(index.captured), index_(&index), entry_of_label_(index.row_of.size()) {}

  Totals& totals(trace::LabelId label) { return entry(label).totals; }

  Totals& add(trace::LabelId label, Nanos duration, Nanos self) {
    Entry& row = entry(label);
    row.totals.durations.add(duration, *row.exact_values);
    add_to(row.totals.self, self);
    return row.totals;
  }

  // A range that is open where a lane was split between workers. One of them sees it end, but each
  // may have seen some of its children.
  struct SplitRange {
    Nanos children = 0;  // What is still to come off its self time.
    std::optional<trace::LabelId> finished;
    std::optional<Nanos>
        parent_start;  // If it was abandoned, which makes its children the parent's.
  };
  using SplitRanges =
      std::map<std::tuple<trace::TrackId, size_t, Nanos>, SplitRange>;  // depth, start
  SplitRanges split;

  LaunchCheck launches;
  CapturedRanges captured;

  // Where the folds stood at an edge.
  std::vector<trace::FoldedLane> stopped_lanes;
  std::vector<trace::OpenLaunch> open_launches;

  void add_history(const trace::Trace& trace, const trace::Run& run);

  // Adds several tallies up.
  static void merge(std::span<Tally> tallies, Stats& into);

 private:
  struct Entry {
    uint32_t row;
    std::atomic<uint32_t>* exact_values;
    Totals totals;
  };

  Entry& entry(trace::LabelId label) {
    Entry*& found = entry_of_label_[label];
    if (found == nullptr) [[unlikely]] {
      found = &add_entry(index_->row_of[label]);
    }
    return *found;
  }
  Entry& add_entry(uint32_t row);

  const RowIndex* index_;
  IdVector<trace::LabelId, Entry*> entry_of_label_;
  std::deque<Entry> entries_;  // Several may be of one row.
};

// Adds up the trace's histories and all that is in scope, with a worker for each tally. A
// scope with an edge takes one.
void fold_scope(Scope& scope, std::span<Tally> tallies, Progress* progress, Stats& into);

// For a lane that is its thread's only one.
void fold_lane(trace::BlockReader& reader, const LanePart& part, Tally& tally);
// For all lanes of a thread.
void fold_thread(trace::BlockReader& reader, std::span<const LanePart> lanes, Tally& tally);
// For all lanes of a process, whose calls it links to their device work.
void fold_process(trace::BlockReader& reader, const Scope& scope, trace::ProcessId process,
                  std::span<const LanePart> lanes, Tally& tally);

}  // namespace weft::analysis
