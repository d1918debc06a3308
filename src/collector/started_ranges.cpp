#include "collector/started_ranges.hpp"

#include <map>

namespace weft::collector {

void StartedRanges::start(uint64_t id, SpanTrack& track, const trace::Label& label,
                          trace::Ticks time, SpanBatch& out) {
  for (auto* stops : {&early_stops_, &older_stops_}) {
    if (const auto stop = stops->find(id); stop != stops->end()) {
      out.add(track, clock_, label, time, stop->second);
      stops->erase(stop);
      return;
    }
  }
  open_[id] = {&track, label, time};
  ++changes_;
}

void StartedRanges::stop(uint64_t id, trace::Ticks time, SpanBatch& out) {
  const auto found = open_.find(id);
  if (found == open_.end()) {
    early_stops_[id] = time;
    return;
  }
  const Open& range = found->second;
  out.add(*range.track, clock_, range.label, range.start, time);
  open_.erase(found);
  ++changes_;
}

uint64_t StartedRanges::checkpoint(trace::Ticks now, SpanBatch& out) {
  // A long list waits until enough of it has changed, or writing it would take quadratic space.
  if (changes_ > open_.size() / 64) list_open(now, out);
  return std::exchange(older_stops_, std::exchange(early_stops_, {})).size();
}

uint64_t StartedRanges::finish(trace::Ticks now, SpanBatch& out) {
  for (const auto& [id, range] : std::exchange(open_, {})) {
    out.add(*range.track, clock_, unfinished(range.label), range.start, now);
    if (out.full()) out.write();
  }
  out.write();
  list_open(now, out);
  return std::exchange(early_stops_, {}).size() + std::exchange(older_stops_, {}).size();
}

trace::Label StartedRanges::unfinished(const trace::Label& label) {
  trace::Schema schema = *label.schema;
  schema.role = Role::kUnfinishedSpan;
  return writer_->label(writer_->schema(schema), label.name);
}

void StartedRanges::list_open(trace::Ticks now, SpanBatch& out) {
  std::map<SpanTrack*, std::vector<const Open*>> by_track;
  for (SpanTrack* track : std::exchange(listed_, {})) by_track[track];
  for (const auto& [id, range] : open_) by_track[range.track].push_back(&range);

  trace::SpanBuilder& builder = out.builder();
  for (auto& [track, ranges] : by_track) {
    ranges.resize(std::min(ranges.size(), trace::SpanBuilder::kMaxRows));
    builder.start(*track, clock_, trace::BlockKind::kOpenSpans);
    for (const Open* range : ranges) builder.add(unfinished(range->label), range->start, now);
    builder.finish();
    if (!ranges.empty()) listed_.insert(track);
  }
  changes_ = 0;
}

}  // namespace weft::collector
