#pragma once

#include <vector>

#include "analysis/stats.hpp"
#include "trace/trace.hpp"

namespace weft::analysis {

// What a trace holds, and what it lacks.
struct Overview {
  bool complete = true;  // Every collector finished, and nothing of its file is damaged.
  uint64_t hosts = 0;
  uint64_t processes = 0;
  uint64_t threads = 0;
  uint64_t bytes = 0;
  uint64_t events = 0;          // A range is one, finished or not, and so is a span or a mark.
  uint64_t evicted_events = 0;  // Those of deleted segments, which the statistics still count.
  Nanos kept_from = 0;          // No event after this was deleted.
  uint64_t lost_events = 0;
  uint64_t unfinished_ranges = 0;
  LaunchCheck launches;
  uint64_t without_launch = 0;
  std::vector<trace::Problem> problems;
};

// For when the statistics have been computed, and so all blocks were read.
Overview overview_of(const trace::Trace& trace, const Stats& stats);
// Reads no more than it has to.
Overview compute_overview(const trace::Trace& trace, size_t workers);

// The overview as a table of one row.
Table overview_table(const trace::Trace& trace, const Overview& overview);

}  // namespace weft::analysis
