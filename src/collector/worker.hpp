#pragma once

#include "collector/clocks.hpp"
#include "collector/label_cache.hpp"
#include "collector/span_batch.hpp"
#include "collector/triggers.hpp"

namespace weft::collector {

// The buffers of one thread that drains streams. Streams themselves keep almost nothing, so the
// collector's memory doesn't grow with their number.
struct Worker {
  Worker(trace::Writer& trace_writer, Clocks& host_clocks, Triggers& snapshot_triggers)
      : writer(&trace_writer),
        clocks(&host_clocks),
        triggers(&snapshot_triggers),
        lanes(trace_writer),
        spans(trace_writer),
        labels(trace_writer, snapshot_triggers) {}

  trace::Writer* writer;
  Clocks* clocks;
  Triggers* triggers;
  trace::LaneBuilder lanes;
  SpanBatch spans;
  LabelCache labels;
};

}  // namespace weft::collector
