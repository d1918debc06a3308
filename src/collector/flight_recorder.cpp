#include "collector/flight_recorder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "collector/background.hpp"
#include "collector/clocks.hpp"

namespace weft::collector {
namespace {

// What is kept is cut into about so many segments, unless those would be tiny.
constexpr int kSegments = 16;
constexpr uint64_t kLeastSegmentBytes = 16 << 10;
constexpr trace::Nanos kLeastSegmentTime = 100'000'000;

// New names, threads and processes take memory until their segment ends, and again when it is
// folded. So a segment also ends when it has this much of them, and there may be more segments.
constexpr uint64_t kMostDefinitionBytes = 4U << 20;
constexpr size_t kMostSegments = 256;

// If more than this waits behind the segment that is being folded, the collector holds back.
constexpr uint64_t kMostOverdueBytes = 64'000'000;

}  // namespace

FlightRecorder::FlightRecorder(trace::Writer& writer, const trace::Recording& recording, Keep keep,
                               trace::Fold fold)
    : writer_(&writer),
      keep_(keep),
      fold_(std::move(fold)),
      segment_bytes_(std::max(keep.bytes.value_or(UINT64_MAX) / kSegments, kLeastSegmentBytes)),
      segment_time_(keep.time ? std::max(keep.time->count() / kSegments, kLeastSegmentTime)
                              : INT64_MAX),
      kept_from_(recording.start),
      segment_start_(recording.start) {
  trace::start_history(writer.stem(), writer.recording_id(), recording);
  if (keep.bytes) writer.limit_segments(segment_bytes_ * 3 / 2);
}

bool FlightRecorder::wants_new_segment() const {
  const trace::Writer::Extent extent = writer_->extent();
  return extent.has_reached(segment_bytes_) || extent.new_definitions >= kMostDefinitionBytes ||
         host_time() - segment_start_ >= segment_time_;
}

void FlightRecorder::start_segment(trace::Nanos time) {
  writer_->start_segment(segment_start_ = time);
  note_ended_segments();
}

bool FlightRecorder::note_ended_segments() {
  const std::vector<trace::Writer::Extent> ended = writer_->take_ended_segments();
  for (const trace::Writer::Extent& extent : ended) closed_.push_back({extent, host_time()});
  return !ended.empty();
}

void FlightRecorder::note_flush() {
  for (Segment& segment : closed_) {
    if (!segment.free_at) segment.free_at = writer_->extent();
  }
}

void FlightRecorder::attend() {
  if (has_finished(eviction_)) finish_eviction();
  const size_t due = due_segments();
  if (!eviction_.valid()) start_eviction(due);

  uint64_t overdue = 0;
  for (size_t index = 1; index < due; ++index) overdue += closed_[index].extent.bytes;
  writer_->set_behind(overdue > kMostOverdueBytes || due > kMostSegments);
}

void FlightRecorder::catch_up() {
  do {
    if (eviction_.valid()) finish_eviction();
    start_eviction(due_segments());
  } while (eviction_.valid());
}

std::string FlightRecorder::describe() const {
  uint64_t bytes = history_bytes_ + writer_->extent().bytes;
  for (const Segment& segment : closed_) bytes += segment.extent.bytes;
  return fmt::format("keeps the events of the last {:.1f} s, in {:.1f} MB",
                     static_cast<double>(host_time() - kept_from_) / 1e9,
                     static_cast<double>(bytes) / 1e6);
}

// How many of the oldest are not to be kept.
size_t FlightRecorder::due_segments() const {
  uint64_t room = UINT64_MAX;
  if (keep_.bytes) {
    // The current segment has yet to grow, and the oldest takes a while to go.
    room = *keep_.bytes - std::min(history_bytes_ + segment_bytes_, *keep_.bytes / 4 * 3);
    room -= std::min(room, std::max(writer_->extent().bytes, 2 * segment_bytes_));
  }
  const trace::Nanos oldest = keep_.time ? host_time() - keep_.time->count() : INT64_MIN;
  size_t due = closed_.size();
  for (; due > 0 && closed_.size() - due < kMostSegments; --due) {
    const Segment& segment = closed_[due - 1];
    if (segment.extent.bytes > room || segment.end < oldest) break;
    room -= segment.extent.bytes;
  }
  return due;
}

void FlightRecorder::start_eviction(size_t due) {
  const uint64_t written = writer_->extent().written;
  uint32_t last_needed = 0;
  for (uint64_t definitions = 0; evicting_ < due; ++evicting_) {
    const auto& [extent, end, free_at] = closed_[evicting_];
    if (!free_at || free_at->appended > written) break;
    // Those of one burst are all loaded for the first, so they had better go together.
    if (definitions >= kMostDefinitionBytes && free_at->segment > last_needed) break;
    definitions += extent.new_definitions;
    last_needed = free_at->segment;
  }
  if (evicting_ == 0) return;
  eviction_ = in_background([=, this, first_kept = closed_[evicting_ - 1].extent.segment + 1] {
    return trace::evict(writer_->stem(), writer_->recording_id(), first_kept, last_needed, fold_);
  });
}

void FlightRecorder::finish_eviction() {
  history_bytes_ = eviction_.get();
  for (; evicting_ > 0; --evicting_) {
    kept_from_ = closed_.front().end;
    closed_.pop_front();
  }
}

}  // namespace weft::collector
