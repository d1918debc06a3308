#pragma once

#include <vector>

#include "analysis/table.hpp"
#include "trace/eviction.hpp"
#include "trace/trace.hpp"

namespace weft::analysis {

// Busy times are unions of intervals, so work that overlaps counts once.
struct DeviceUse {
  const trace::Device* device = nullptr;
  uint64_t operations = 0;
  // From the start of its first operation to the end of its last. Time in which it seems idle while
  // its processes were paused is left out, as nothing is known of that.
  trace::Nanos span = 0;
  trace::Nanos busy = 0;
  trace::Nanos copying = 0;
  trace::Nanos communicating = 0;
};

// One for each device that did any work.
std::vector<DeviceUse> compute_device_use(const trace::Trace& trace, size_t workers);
// The same up to an edge, for a history.
std::vector<trace::DeviceTotals> fold_device_use(const trace::Trace& trace, const trace::Edge& edge,
                                                 trace::Nanos oldest_open_launch);

Table device_use_table(const std::vector<DeviceUse>& devices);

}  // namespace weft::analysis
