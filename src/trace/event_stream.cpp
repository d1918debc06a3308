#include "trace/event_stream.hpp"

#include <algorithm>
#include <numeric>

namespace weft::trace {

EventStream::EventStream(BlockReader& reader, std::span<const TrackId> tracks) : reader_(&reader) {
  const Trace& trace = reader.trace();
  for (const TrackId track : tracks) {
    const std::vector<Block>& blocks = trace.blocks[track];
    if (trace.tracks[track].kind != TrackKind::kLane) {
      for (size_t block = 0; block < blocks.size(); ++block) {
        parts_.push_back({blocks[block].first, track, {block}});
      }
    } else if (!blocks.empty()) {
      parts_.push_back({earliest_row(blocks), track});
    }
  }
  std::ranges::stable_sort(parts_, {}, &Part::first);
}

EventStream::EventStream(BlockReader& reader, std::span<const Stretch> lanes) : reader_(&reader) {
  for (const auto& [lane, from, to] : lanes) {
    parts_.push_back({earliest_row(reader.trace().blocks[lane]), lane, from, to});
  }
  std::ranges::stable_sort(parts_, {}, &Part::first);
}

const Event* EventStream::next() {
  if (current_ && !advance(*current_)) current_.reset();
  while (true) {
    if (!waiting_.empty() && (!current_ || later(current_, waiting_.front()))) {
      std::ranges::pop_heap(waiting_, later);
      std::swap(current_, waiting_.back());
      if (waiting_.back()) {
        std::ranges::push_heap(waiting_, later);
      } else {
        waiting_.pop_back();
      }
    }
    if (opened_ == parts_.size() || (current_ && parts_[opened_].first > current_->time)) break;
    open(opened_++);
  }
  if (!current_) return nullptr;

  const Source& source = *current_;
  const size_t row = source.row();
  const LabelId label = source.batch.labels[row];
  event_ = {.track = source.part.track,
            .label = label,
            .role = reader_->trace().roles[label],
            .time = source.time,
            .end = source.lane ? source.time : source.batch.ends[row],
            .id = source.lane ? SpanId{} : span_id(source.part.track, source.part.from.block, row),
            .file = source.file,
            .batch = &source.batch,
            .row = row};
  return &event_;
}

void EventStream::open(size_t rank) {
  auto source = std::make_unique<Source>();
  source->part = parts_[rank];
  source->rank = rank;
  const TrackId track = source->part.track;
  Batch& batch = source->batch;
  if (reader_->trace().tracks[track].kind == TrackKind::kLane) {
    const Stretch stretch{track, source->part.from, source->part.to};
    if (!source->lane.emplace(*reader_, stretch).next(batch)) return;
  } else {
    const Block& block = reader_->trace().blocks[track][source->part.from.block];
    if (!reader_->read(block, batch)) return;
    source->file = block.file;
    source->order.resize(batch.size());
    std::iota(source->order.begin(), source->order.end(), 0);
    const auto key = [&](uint32_t row) {
      return std::tuple(batch.times[row], -batch.ends[row], row);
    };
    if (!std::ranges::is_sorted(source->order, {}, key)) std::ranges::sort(source->order, {}, key);
  }
  source->time = batch.times[source->row()];
  waiting_.push_back(std::move(source));
  std::ranges::push_heap(waiting_, later);
}

bool EventStream::advance(Source& source) {
  if (++source.position == source.batch.size()) {
    if (!source.lane || !source.lane->next(source.batch)) return false;
    source.position = 0;
  }
  source.time = source.batch.times[source.row()];
  return true;
}

}  // namespace weft::trace
