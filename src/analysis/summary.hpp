#pragma once

#include <array>

#include "analysis/device_use.hpp"
#include "analysis/loose_ends.hpp"
#include "analysis/overview.hpp"
#include "analysis/pauses.hpp"
#include "analysis/range_metrics.hpp"
#include "analysis/stats.hpp"

namespace weft::analysis {

// Where the time went, in brief. It refers to its trace, and to itself.
struct Summary {
  Summary(const trace::Trace& trace, size_t rows_per_section, size_t workers);
  Summary(const Summary&) = delete;
  Summary& operator=(const Summary&) = delete;

  // The names with the most self time, of one sort.
  struct Section {
    std::string_view key;
    std::string_view title;
    RowList rows;
    size_t left_out = 0;
  };

  size_t most_rows;
  Stats stats;
  std::vector<DeviceUse> devices;
  RecordedTime recorded;
  RangeMetrics metrics;
  std::vector<OpenStack> still_inside;
  std::vector<StuckLaunches> never_completed;
  Overview overview;
  std::array<Section, 3> sections = {
      {{"device_work", "device work"}, {"ranges", "ranges"}, {"calls", "runtime calls"}}};
  Nanos waiting_for_devices = 0;  // in calls that block, over all threads
};

}  // namespace weft::analysis
