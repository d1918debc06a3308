#include "base/metrics.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft {
namespace {

std::vector<std::string_view> known_names() {
  std::vector<std::string_view> names;
  for (const Metric& metric : kMetrics) {
    if (metric.name.empty() || std::ranges::find(names, metric.name) != names.end()) continue;
    names.push_back(metric.name);
  }
  return names;
}

MetricSet metrics_named(std::string_view word) {
  std::string name(word);
  for (char& c : name) {
    c = c == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  if (name == "all") return kAllMetrics;
  const MetricSet found = metrics_where([&](const Metric& metric) { return metric.name == name; });
  if (found == 0) {
    throw Error("unknown metric '{}'; choose from {}, or all", printable(word),
                fmt::join(known_names(), ", "));
  }
  return found;
}

}  // namespace

MetricSet parse_metrics(std::string_view list) {
  MetricSet metrics = 0;
  for (const std::string_view word : words_of(list, ",; \t\n")) metrics |= metrics_named(word);
  if ((metrics & kPerfMetrics) != 0) metrics |= kMetricsOf<Reading::kEstimated>;
  return metrics;
}

}  // namespace weft
