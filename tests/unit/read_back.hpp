#pragma once

#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace weft::test {

// A range, span or mark.
struct Interval {
  trace::TrackId track{};
  std::string name;
  trace::Nanos start = 0;
  trace::Nanos end = 0;
  bool unfinished = false;
  std::string attributes;  // Each value and a space after it; those of a range's end come last.

  auto operator<=>(const Interval&) const = default;
};
std::ostream& operator<<(std::ostream& out, const Interval& interval);

// All of the trace through an EventStream, sorted. Throws an Error if the stream breaks one of the
// promises that hold for any file: time never runs back, and each begin has one end.
std::vector<Interval> read_intervals(const trace::Trace& trace);

// Throws an Error unless reading each lane in runs of so many blocks gives the same as reading it
// whole, and nothing nests deeper than its batch says.
void check_runs_of_blocks(const trace::Trace& trace, size_t blocks_per_run);

}  // namespace weft::test
