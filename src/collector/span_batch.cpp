#include "collector/span_batch.hpp"

#include <algorithm>

namespace weft::collector {

void SpanBatch::add(SpanTrack& track, trace::ClockId clock, const trace::Label& label,
                    trace::Ticks start, trace::Ticks end, const trace::Attributes& attributes) {
  spans_.push_back({&track, label.schema, start, end, label.id,
                    static_cast<uint32_t>(values_.size()), static_cast<uint32_t>(text_.size()),
                    static_cast<uint32_t>(attributes.text.size()), clock});
  values_.insert(values_.end(), attributes.values.begin(), attributes.values.end());
  text_ += attributes.text;
}

void SpanBatch::write() {
  const auto place = [](const Span& span) { return std::pair(span.track->track, span.clock); };
  const auto order = [&](const Span& span) { return std::pair(place(span), span.start); };
  if (!std::ranges::is_sorted(spans_, {}, order)) std::ranges::stable_sort(spans_, {}, order);

  for (auto span = spans_.begin(); span != spans_.end();) {
    SpanTrack& track = *span->track;
    const trace::ClockId clock = span->clock;
    builder_.start(track, clock);
    for (const auto here = place(*span); span != spans_.end() && place(*span) == here; ++span) {
      const auto values = std::span(values_).subspan(span->first_value, span->schema->keys.size());
      builder_.add({span->label, span->schema}, span->start, span->end,
                   {values, std::string_view(text_).substr(span->text_at, span->text_bytes)});
      track.latest_end = std::max(track.latest_end, span->end);
    }
    builder_.finish();
    if (track.stuck_at && track.latest_end > *track.stuck_at) {
      track.stuck_at.reset();
      builder_.start(track, clock, trace::BlockKind::kOpenSpans);
      builder_.finish();
    }
  }
  spans_.clear();
  values_.clear();
  text_.clear();
}

void SpanBatch::write_stuck(SpanTrack& track, trace::ClockId clock, const trace::Label& label,
                            trace::Ticks time, std::span<const uint64_t> values) {
  write();
  if (track.latest_end > time) return;  // It has finished, and that came first on another stream.
  track.stuck_at = time;
  builder_.start(track, clock, trace::BlockKind::kOpenSpans);
  builder_.add(label, time, time, {values});
  builder_.finish();
}

}  // namespace weft::collector
