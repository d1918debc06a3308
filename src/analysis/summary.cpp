#include "analysis/summary.hpp"

#include <algorithm>

namespace weft::analysis {

Summary::Summary(const trace::Trace& trace, size_t rows_per_section, size_t workers)
    : most_rows(rows_per_section),
      stats(compute_stats(trace, workers)),
      devices(compute_device_use(trace, workers)),
      recorded(compute_recorded_time(trace)),
      metrics(compute_range_metrics(trace, workers)),
      still_inside(open_stacks(trace)),
      never_completed(stuck_launches(trace, stats.launches)),
      overview(overview_of(trace, stats)) {
  auto& [device_work, ranges, calls] = sections;
  for (const StatsRow& row : stats.rows) {
    const Totals& totals = row.totals;
    if (totals.durations.count() == 0 || row.is_left_out()) continue;
    if (totals.on_device) {
      if (!row.is_mark) device_work.rows.push_back(&row);
    } else if ((row.traits & kApiCall) != 0) {
      calls.rows.push_back(&row);
    } else if (row.category != "alloc") {
      ranges.rows.push_back(&row);
    }
    if ((row.traits & kWaits) != 0) add_to(waiting_for_devices, totals.durations.total());
  }

  for (Section& section : sections) {
    RowList& rows = section.rows;
    section.left_out = rows.size() - std::min(rows.size(), rows_per_section);
    const auto shown = rows.end() - static_cast<ptrdiff_t>(section.left_out);
    std::ranges::partial_sort(rows, shown, [](const StatsRow* a, const StatsRow* b) {
      return std::pair(b->totals.self, a) < std::pair(a->totals.self, b);
    });
    rows.erase(shown, rows.end());
  }
}

}  // namespace weft::analysis
