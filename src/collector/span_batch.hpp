#pragma once

#include <optional>
#include <span>
#include <vector>

#include "trace/block_builders.hpp"

namespace weft::collector {

struct SpanTrack : trace::SpanTrack {
  trace::Ticks latest_end = 0;
  std::optional<trace::Ticks> stuck_at;  // While the trace lists work that this queue is stuck on.
  uint32_t earlier_blocks = 0;           // Those that are in earlier segments.
};

// Spans arrive with their tracks mixed and out of order. This gathers them, and writes them sorted.
class SpanBatch {
 public:
  explicit SpanBatch(trace::Writer& writer) : builder_(writer) {}

  void add(SpanTrack& track, trace::ClockId clock, const trace::Label& label, trace::Ticks start,
           trace::Ticks end, const trace::Attributes& attributes = {});

  [[nodiscard]] bool empty() const { return spans_.empty(); }
  [[nodiscard]] bool full() const {
    return spans_.size() >= trace::SpanBuilder::kMaxRows / 2 || text_.size() >= (1U << 20);
  }

  // The caller sees to it that nobody else writes to these tracks meanwhile.
  void write();
  // Lists one span as open, which had not finished at `time`. Any that ends later replaces the
  // list.
  void write_stuck(SpanTrack& track, trace::ClockId clock, const trace::Label& label,
                   trace::Ticks time, std::span<const uint64_t> values);

  trace::SpanBuilder& builder() { return builder_; }

 private:
  struct Span {
    SpanTrack* track;
    const trace::Schema* schema;
    trace::Ticks start;
    trace::Ticks end;
    trace::LabelId label;
    uint32_t first_value;
    uint32_t text_at;
    uint32_t text_bytes;
    trace::ClockId clock;
  };

  trace::SpanBuilder builder_;
  std::vector<Span> spans_;
  std::vector<uint64_t> values_;
  std::string text_;
};

}  // namespace weft::collector
