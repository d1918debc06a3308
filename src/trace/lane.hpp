#pragma once

#include <span>
#include <vector>

#include "trace/columns.hpp"

namespace weft::trace {

struct OpenRange {
  LabelId label;
  Ticks start;
};

// What a lane that is being written keeps from block to block.
struct Lane {
  TrackId track{};
  ClockId clock{};
  std::vector<OpenRange> open;
  size_t listed = 0;  // How many of the outer open ranges some block has listed.
  Ticks latest = 0;
  uint32_t blocks = 0;
};

inline void append_open_ranges(Payload& payload, std::span<const OpenRange> ranges) {
  std::vector<uint32_t> labels;
  std::vector<uint64_t> starts;
  for (const OpenRange& range : ranges) {
    labels.push_back(index_of(range.label));
    starts.push_back(range.start);
  }
  append_column(payload, ColumnId::kOpenLabels, labels);
  append_column(payload, ColumnId::kOpenTimes, starts, Coding::kDelta);
}

}  // namespace weft::trace
