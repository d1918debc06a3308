#pragma once

#include <vector>

#include "analysis/table.hpp"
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

Table device_use_table(const std::vector<DeviceUse>& devices);

}  // namespace weft::analysis
