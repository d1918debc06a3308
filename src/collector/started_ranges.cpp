#include "collector/started_ranges.hpp"

#include <map>

namespace weft::collector {
namespace {

void write_finished(StartedRange& range, trace::Ticks end, const Arguments& more, Worker& worker) {
  range.arguments.append(more);
  const trace::Label label =
      range.arguments.empty()
          ? range.label
          : worker.labels.get(*range.label.schema, range.label.name, range.arguments);
  worker.spans.add(*range.track, Clocks::kProbeClock, label, range.start, end,
                   range.arguments.attributes());
  if (worker.triggers->has_limits()) worker.triggers->range_ended(range.label.id, range.start, end);
  if (worker.spans.full()) worker.spans.write();
}

trace::Label unfinished(const StartedRange& range, Worker& worker) {
  trace::Schema schema = *range.label.schema;
  schema.role = Role::kUnfinishedSpan;
  return worker.labels.get(worker.writer->schema(schema), range.label.name, range.arguments);
}

}  // namespace

void StartedRanges::start(uint64_t id, StartedRange range, Worker& worker) {
  for (auto* stops : {&early_stops_, &older_stops_}) {
    if (const auto stop = stops->find(id); stop != stops->end()) {
      write_finished(range, stop->second.time, stop->second.arguments, worker);
      stops->erase(stop);
      return;
    }
  }
  open_[id] = std::move(range);
  ++changes_;
}

void StartedRanges::stop(uint64_t id, trace::Ticks time, const Arguments& arguments,
                         Worker& worker) {
  const auto found = open_.find(id);
  if (found == open_.end()) {
    early_stops_[id] = {time, arguments};
    return;
  }
  write_finished(found->second, time, arguments, worker);
  open_.erase(found);
  ++changes_;
}

uint64_t StartedRanges::checkpoint(Worker& worker) {
  worker.spans.write();
  // A long list waits until enough of it has changed, or writing it would take quadratic space.
  if (changes_ > open_.size() / 64) list_open(worker);
  if (worker.triggers->has_limits()) {
    for (const auto& [id, range] : open_) {
      worker.triggers->range_is_open(range.label.id, range.start, last_checkpoint_);
    }
    last_checkpoint_ = worker.clocks->ticks();
  }
  return std::exchange(older_stops_, std::exchange(early_stops_, {})).size();
}

uint64_t StartedRanges::finish(Worker& worker) {
  for (const auto& [id, range] : std::exchange(open_, {})) {
    worker.spans.add(*range.track, Clocks::kProbeClock, unfinished(range, worker), range.start,
                     worker.clocks->ticks(), range.arguments.attributes());
    if (worker.spans.full()) worker.spans.write();
  }
  worker.spans.write();
  list_open(worker);
  return std::exchange(early_stops_, {}).size() + std::exchange(older_stops_, {}).size();
}

std::set<SpanTrack*> StartedRanges::tracks() const {
  std::set<SpanTrack*> tracks = listed_;
  for (const auto& [id, range] : open_) tracks.insert(range.track);
  return tracks;
}

void StartedRanges::list_open(Worker& worker) {
  std::map<SpanTrack*, std::vector<const StartedRange*>> by_track;
  for (SpanTrack* track : std::exchange(listed_, {})) by_track[track];
  for (const auto& [id, range] : open_) by_track[range.track].push_back(&range);

  trace::SpanBuilder& builder = worker.spans.builder();
  for (auto& [track, ranges] : by_track) {
    ranges.resize(std::min(ranges.size(), trace::SpanBuilder::kMaxRows));
    builder.start(*track, Clocks::kProbeClock, trace::BlockKind::kOpenSpans);
    // The list must be one block, so past this much the arguments wait for their range's end.
    size_t room = 512 << 10;
    for (const StartedRange* range : ranges) {
      const size_t bytes = range->arguments.bytes();
      const StartedRange bare{.label = range->label};
      const StartedRange& listed = bytes <= room ? *range : bare;
      room -= std::min(room, bytes);
      builder.add(unfinished(listed, worker), range->start, worker.clocks->ticks(),
                  listed.arguments.attributes());
    }
    builder.finish();
    if (!ranges.empty()) listed_.insert(track);
  }
  changes_ = 0;
}

}  // namespace weft::collector
