#include <algorithm>

#include "analysis/stats.hpp"

namespace weft::analysis {

RowList by_total_time(const Stats& stats) {
  // The key sits beside the pointer, or sorting millions of rows would miss the cache each time.
  std::vector<std::pair<Nanos, const StatsRow*>> keyed;
  for (const StatsRow& row : stats.rows) {
    const Totals& totals = row.totals;
    if (!row.is_left_out() && totals.durations.count() + totals.unfinished > 0) {
      keyed.emplace_back(totals.durations.total(), &row);
    }
  }
  std::ranges::stable_sort(keyed, std::greater(), [](const auto& entry) { return entry.first; });
  RowList rows;
  rows.reserve(keyed.size());
  for (const auto& [total, row] : keyed) rows.push_back(row);
  return rows;
}

Table stats_table(const Stats& stats, const RowList& rows) {
  const auto of_row = [&rows](auto get) {
    return [&rows, get](size_t row) -> Cell { return get(*rows[row]); };
  };
  const auto total = [&](auto member) {
    return of_row(
        [member](const StatsRow& row) { return static_cast<int64_t>(row.totals.*member); });
  };
  const auto duration = [&](auto get, auto... arguments) {
    return of_row([=](const StatsRow& row) {
      return static_cast<int64_t>(std::invoke(get, row.totals.durations, arguments...));
    });
  };
  using enum Need;
  using enum Unit;
  using D = Distribution;
  return {
      .columns =
          {
              {"category", "category", kPlain, kHigh,
               of_row([](const StatsRow& row) { return Name{row.category}; })},
              {"name", "name", kPlain, kAlways, of_row([](const StatsRow& row) {
                 return Name{row.name, (row.traits & kSymbol) != 0};
               })},
              {"count", "count", kCount, kAlways, duration(&D::count)},
              {"total_ns", "total", kNanos, kAlways, duration(&D::total)},
              {"self_ns", "self", kNanos, kHigh, total(&Totals::self)},
              {"mean_ns", "mean", kNanos, kHigh, duration(&D::mean)},
              {"median_ns", "median", kNanos, kMedium, duration(&D::percentile, 0.5)},
              {"p99_ns", "p99", kNanos, kMedium, duration(&D::percentile, 0.99)},
              {"min_ns", "min", kNanos, kLow, duration(&D::min)},
              {"max_ns", "max", kNanos, kLow, duration(&D::max)},
              {"stddev_ns", "stddev", kNanos, kLow, duration(&D::standard_deviation)},
              {"percent", "share", kPercent, kHigh,
               of_row([&stats](const StatsRow& row) { return stats.percent(row); })},
              {"unfinished", "unfinished", kCount, kAlways, total(&Totals::unfinished), true},
              {"launched_ns", "launched", kNanos, kHigh, total(&Totals::launched), true},
              {"failed", "failed", kCount, kAlways, total(&Totals::failed), true},
              {"communication", "", kPlain, kNever,
               of_row([](const StatsRow& row) { return (row.traits & kCommunication) != 0; })},
              {"mark", "", kPlain, kNever, of_row([](const StatsRow& row) { return row.is_mark; })},
          },
      .rows = rows.size()};
}

}  // namespace weft::analysis
