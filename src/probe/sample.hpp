// The system's readings of a thread at one edge of a range.
#pragma once

#include <array>

#include "base/perf_events.hpp"

namespace weft::probe {

struct Sample {
  // How long a pair of perf events has been counting.
  struct PairTimes {
    uint64_t opening;  // Counts can be compared only if this is the same.
    uint64_t enabled;
    uint64_t running;
  };

  uint64_t time;
  std::array<uint64_t, kReadings> values;
  std::array<Lack, kReadings> lacks;
  std::array<PairTimes, kPerfPairs.size()> pairs;

  uint64_t& operator[](Reading reading) { return values[static_cast<size_t>(reading)]; }
  Lack& lack(Reading reading) { return lacks[static_cast<size_t>(reading)]; }
};

enum class Edge : bool { kBegin, kEnd };

// Reads only what those metrics need. It is safe in a signal handler, but changes errno.
Sample take_sample(MetricSet metrics, Edge edge);

}  // namespace weft::probe
