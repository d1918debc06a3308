// What --metrics measured, added up by category and name over all threads and processes.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/table.hpp"
#include "base/metrics.hpp"
#include "trace/eviction.hpp"
#include "trace/trace.hpp"

namespace weft::analysis {

// One metric over the ranges that have it. Metric::Form says which members count.
struct MetricTotal {
  uint64_t ranges = 0;
  int64_t number = 0;   // a sum, or the highest
  double weighted = 0;  // the sum of each share times its range's duration
  double weight = 0;
};

struct MetricsRow {
  std::string_view category;
  std::string_view name;
  trace::LabelId label{};  // of one of the ranges
  bool is_symbol = false;
  int64_t count = 0;  // of the ranges that have any metric
  trace::Nanos total = 0;
  std::vector<MetricTotal> totals;  // One for each of RangeMetrics::present.
  std::set<uint64_t> cores;
  std::string core_list;  // such as "0-3,7"
};

struct RangeMetrics {
  std::vector<const Metric*> present;
  std::vector<MetricsRow> rows;  // by falling total time
};

RangeMetrics compute_range_metrics(const trace::Trace& trace, size_t workers);
// The same up to an edge, for a history.
std::vector<trace::MeasuredTotals> fold_range_metrics(const trace::Trace& trace,
                                                      const trace::Edge& edge);

Table range_metrics_table(const RangeMetrics& metrics);

}  // namespace weft::analysis
