#include "analysis/scope.hpp"

#include <algorithm>

namespace weft::analysis {
namespace {

trace::LanePlace place_of(std::span<const trace::Block> blocks, const trace::FoldedLane& folded) {
  for (size_t block = 0; block < blocks.size(); ++block) {
    // By their difference, since sequences wrap round in a run of months.
    const auto ahead = static_cast<int32_t>(blocks[block].header.sequence - folded.sequence);
    if (ahead >= 0) return {block, ahead == 0 ? folded.row : 0};
  }
  return {blocks.size()};
}

}  // namespace

std::vector<trace::FoldedRange> LanePart::gathered(size_t depth) const {
  std::vector<trace::FoldedRange> ranges(depth);
  if (resumed != nullptr && resumed->open.size() == depth) ranges = resumed->open;
  for (trace::FoldedRange& range : ranges) {
    range.self = std::clamp<trace::Nanos>(range.self, 0, trace::kTimeLimit);
  }
  return ranges;
}

Scope::Scope(const trace::Trace& trace, const trace::Edge* edge)
    : reader_(trace, trace::WithAttributes::kNo), edge_(edge) {
  for (const trace::Run& run : trace.runs) {
    for (const trace::FoldedLane& lane : run.history.lanes) folded_[lane.track] = &lane;
    for (const trace::OpenLaunch& launch : run.history.open_launches) {
      open_launches_[launch.process].push_back(&launch);
    }
  }
}

LanePart Scope::part_of(trace::TrackId lane) {
  const std::vector<trace::Block>& blocks = trace().blocks[lane];
  LanePart part{{lane}};
  if (const auto found = folded_.find(lane); found != folded_.end()) {
    part.resumed = found->second;
    part.stretch.from = place_of(blocks, *part.resumed);
  }
  if (edge_ != nullptr && edge_->tracks.contains(lane)) {
    const trace::LanePlace to = first_row_after_edge(lane, part.stretch.from);
    part.stretch.to = to;
    part.stop = {.track = lane,
                 .sequence = to.block < blocks.size() ? blocks[to.block].header.sequence
                                                      : blocks.back().header.sequence + 1,
                 .row = static_cast<uint32_t>(to.row)};
  }
  return part;
}

std::span<const trace::OpenLaunch* const> Scope::open_launches(trace::ProcessId process) const {
  const auto found = open_launches_.find(process);
  if (found == open_launches_.end()) return {};
  return found->second;
}

trace::LanePlace Scope::first_row_after_edge(trace::TrackId lane, trace::LanePlace from) {
  const std::vector<trace::Block>& blocks = trace().blocks[lane];
  trace::LanePlace place = from;
  while (place.block < blocks.size() && blocks[place.block].last <= edge_->time) {
    place = {place.block + 1};
  }
  trace::Batch batch;
  if (place.block < blocks.size() && blocks[place.block].first <= edge_->time &&
      reader_.read(blocks[place.block], batch)) {
    place.row = std::max<size_t>(
        place.row, std::ranges::upper_bound(batch.times, edge_->time) - batch.times.begin());
  }
  return place;
}

}  // namespace weft::analysis
