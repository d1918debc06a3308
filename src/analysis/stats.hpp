// Statistics of events by category and name, over all threads and processes.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/distribution.hpp"
#include "analysis/table.hpp"
#include "trace/trace.hpp"

namespace weft::analysis {

// What is added up for one name. Only `unfinished` counts ranges that never ended.
struct Totals {
  Distribution durations;
  // While it was the latest range to have begun on its thread, of any source. For a span, all of
  // it.
  // That of a range that never ended goes to the one around it.
  Nanos self = 0;
  // Of the device work that its thread launched while it was open.
  Nanos launched = 0;
  uint64_t unfinished = 0;
  uint64_t failed = 0;
  bool on_device = false;

  void merge(Totals&& other);
};

struct StatsRow {
  std::string_view category;
  std::string_view name;
  Traits traits = 0;
  bool is_mark = false;
  Totals totals;

  // Counters and pauses are no work of the program's, and have views of their own.
  [[nodiscard]] bool is_left_out() const { return (traits & (kCounter | kPaused)) != 0; }
};

// How well device work lines up with the calls that launched it.
struct LaunchCheck {
  uint64_t operations = 0;
  uint64_t linked = 0;
  uint64_t started_before_launch = 0;
  Nanos most_early = 0;

  // Launches that did not fail, and whose work the trace doesn't hold as finished.
  struct Place {
    trace::LabelId work;  // The work if that is known, and otherwise the call.
    std::optional<trace::LabelId> range;
    auto operator<=>(const Place&) const = default;
  };
  struct Stuck {
    uint64_t count = 0;
    Nanos age = 0;
  };
  std::map<Place, Stuck> stuck;
  uint64_t never_completed = 0;

  void add_stuck(const Place& place, const Stuck& more);

  void merge(const LaunchCheck& other);
  void merge(const trace::LaunchTotals& stored);
  [[nodiscard]] trace::LaunchTotals store() const;
};

struct Stats {
  std::vector<StatsRow> rows;
  LaunchCheck launches;
  Nanos host_time = 0;    // The sum of self times on the host,
  Nanos device_time = 0;  // and on devices.

  // A row's self time as a share of one of those two.
  [[nodiscard]] double percent(const StatsRow& row) const;
};

// Whether the trace has any call that should yield device work.
bool has_launches(const trace::Trace& trace);

// Of the whole run: what the trace's histories hold, and the events after those.
Stats compute_stats(const trace::Trace& trace, size_t workers);

using RowList = std::vector<const StatsRow*>;

// The rows that hold anything, by falling total time.
RowList by_total_time(const Stats& stats);
Table stats_table(const Stats& stats, const RowList& rows);

}  // namespace weft::analysis
