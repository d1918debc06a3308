#include "collector/span_batch.hpp"

#include <algorithm>

namespace weft::collector {

void SpanBatch::add(trace::SpanTrack& track, trace::ClockId clock, const trace::Label& label,
                    trace::Ticks start, trace::Ticks end, std::span<const uint64_t> values) {
  spans_.push_back(
      {&track, label.schema, start, end, label.id, static_cast<uint32_t>(values_.size()), clock});
  values_.insert(values_.end(), values.begin(), values.end());
}

void SpanBatch::write() {
  const auto place = [](const Span& span) { return std::pair(span.track->track, span.clock); };
  const auto order = [&](const Span& span) { return std::pair(place(span), span.start); };
  if (!std::ranges::is_sorted(spans_, {}, order)) std::ranges::stable_sort(spans_, {}, order);

  for (auto span = spans_.begin(); span != spans_.end();) {
    builder_.start(*span->track, span->clock);
    for (const auto here = place(*span); span != spans_.end() && place(*span) == here; ++span) {
      const auto values = std::span(values_).subspan(span->first_value, span->schema->keys.size());
      builder_.add({span->label, span->schema}, span->start, span->end, {values});
    }
    builder_.finish();
  }
  spans_.clear();
  values_.clear();
}

}  // namespace weft::collector
