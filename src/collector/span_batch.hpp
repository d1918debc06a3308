#pragma once

#include <span>
#include <vector>

#include "trace/block_builders.hpp"

namespace weft::collector {

// Spans arrive with their tracks mixed and out of order. This gathers them, and writes them sorted.
class SpanBatch {
 public:
  explicit SpanBatch(trace::Writer& writer) : builder_(writer) {}

  void add(trace::SpanTrack& track, trace::ClockId clock, const trace::Label& label,
           trace::Ticks start, trace::Ticks end, std::span<const uint64_t> values = {});

  [[nodiscard]] bool empty() const { return spans_.empty(); }
  [[nodiscard]] bool full() const { return spans_.size() >= trace::SpanBuilder::kMaxRows / 2; }

  // The caller sees to it that nobody else writes to these tracks meanwhile.
  void write();

  trace::SpanBuilder& builder() { return builder_; }

 private:
  struct Span {
    trace::SpanTrack* track;
    const trace::Schema* schema;
    trace::Ticks start;
    trace::Ticks end;
    trace::LabelId label;
    uint32_t first_value;
    trace::ClockId clock;
  };

  trace::SpanBuilder builder_;
  std::vector<Span> spans_;
  std::vector<uint64_t> values_;
};

}  // namespace weft::collector
