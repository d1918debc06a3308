#pragma once

#include <optional>
#include <span>
#include <vector>

#include "trace/eviction.hpp"
#include "trace/lane_reader.hpp"

namespace weft::analysis {

// Some rows of a lane, and how they join on to a recording's history.
struct LanePart {
  trace::Stretch stretch;
  const trace::FoldedLane* resumed = nullptr;  // If they start where a history stopped.
  std::optional<trace::FoldedLane> stop;       // If the next history is to stop where they end.

  // What the history has for the ranges that are open at the start, of which there are `depth`.
  [[nodiscard]] std::vector<trace::FoldedRange> gathered(size_t depth) const;
};

// The events that the statistics still have to take in: all that no history has, or only those up
// to an edge. Segments are cut as events arrive, and self times need a cut that is at one time on
// all lanes. So a history reaches a little way into the first segment that it keeps.
class Scope {
 public:
  explicit Scope(const trace::Trace& trace, const trace::Edge* edge = nullptr);

  [[nodiscard]] const trace::Trace& trace() const { return reader_.trace(); }
  // For a lane that has blocks.
  LanePart part_of(trace::TrackId lane);
  // For a block of spans.
  [[nodiscard]] bool takes(const trace::Block& block) const {
    return edge_ == nullptr || !edge_->keeps(trace(), block.file);
  }
  // Null if all that the process ever did is in scope.
  [[nodiscard]] const trace::Edge* edge_for(trace::ProcessId process) const {
    return edge_ != nullptr && edge_->processes.contains(process) ? edge_ : nullptr;
  }
  // In order of time.
  [[nodiscard]] std::span<const trace::OpenLaunch* const> open_launches(
      trace::ProcessId process) const;

 private:
  trace::LanePlace first_row_after_edge(trace::TrackId lane, trace::LanePlace from);

  trace::BlockReader reader_;
  const trace::Edge* edge_;
  HashMap<trace::TrackId, const trace::FoldedLane*> folded_;
  HashMap<trace::ProcessId, std::vector<const trace::OpenLaunch*>> open_launches_;
};

}  // namespace weft::analysis
