#include "analysis/fold_history.hpp"

#include <algorithm>

#include "analysis/device_use.hpp"
#include "analysis/pauses.hpp"
#include "analysis/range_metrics.hpp"
#include "analysis/tally.hpp"
#include "base/problem_kinds.hpp"

namespace weft::analysis {
namespace {

constexpr std::string_view kOtherNames = "(other names)";
// More places where launches got stuck are told apart by the work alone.
constexpr size_t kMostStuckPlaces = 1024;

// A history has two of these: for the names that came first, and for the most frequent of the rest.
class Allowance {
 public:
  bool admits(const StatsRow& row) {
    if (names_ == 0 || row.name.size() > bytes_) return false;
    --names_;
    bytes_ -= row.name.size();
    return true;
  }

 private:
  size_t names_ = 8192;
  size_t bytes_ = 4U << 20;
};

uint64_t events_in(const Totals& totals) { return totals.durations.count() + totals.unfinished; }

// Which of these rows keep their names. Those of an earlier history come first, so a name that got
// in early stays for good.
std::vector<bool> choose_names(const std::vector<StatsRow>& rows,
                               std::span<const uint32_t> wanted) {
  std::vector<bool> is_chosen(rows.size());
  std::vector<uint32_t> later;
  Allowance first;
  for (const uint32_t row : wanted) {
    if (rows[row].name == kOtherNames) continue;
    is_chosen[row] = first.admits(rows[row]);
    if (!is_chosen[row]) later.push_back(row);
  }
  std::ranges::stable_sort(later, std::greater(), [&](uint32_t row) {
    return std::pair(events_in(rows[row].totals), rows[row].totals.durations.total());
  });
  Allowance frequent;
  for (const uint32_t row : later) is_chosen[row] = frequent.admits(rows[row]);
  return is_chosen;
}

// Moves the rows' totals into the history, whose labels then count its own names. Returns how many
// events have lost their name.
uint64_t store_names(std::vector<StatsRow>& rows, const RowIndex& index, trace::History& history) {
  std::vector<bool> is_named(rows.size());
  history.for_each_label([&](trace::LabelId label) { is_named[index.row_of[label]] = true; });
  std::vector<uint32_t> wanted;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    const bool counts = events_in(rows[row].totals) > 0 && !rows[row].is_left_out();
    if (counts || is_named[row] || rows[row].totals.launched != 0) wanted.push_back(row);
  }
  const std::vector<bool> is_chosen = choose_names(rows, wanted);

  std::vector<StatsRow> stored;
  std::vector<trace::LabelId> stored_as(rows.size());
  std::map<std::tuple<std::string_view, Traits, bool>, trace::LabelId> others;
  uint64_t merged = 0;
  for (const uint32_t number : wanted) {
    StatsRow& row = rows[number];
    trace::LabelId place = static_cast<trace::LabelId>(stored.size());
    if (!is_chosen[number]) {
      if (std::exchange(row.name, kOtherNames) != kOtherNames) merged += events_in(row.totals);
      place = others.try_emplace({row.category, row.traits, row.is_mark}, place).first->second;
    }
    if (index_of(place) == stored.size()) {
      stored.push_back(std::move(row));
    } else {
      stored[index_of(place)].totals.merge(std::move(row.totals));
    }
    stored_as[number] = place;
  }

  history.for_each_label([&](trace::LabelId& label) { label = stored_as[index.row_of[label]]; });
  for (StatsRow& row : stored) {
    Totals& totals = row.totals;
    history.names.push_back({std::string(row.category), std::string(row.name), row.traits,
                             row.is_mark, std::move(totals.durations).store(), totals.self,
                             totals.launched, totals.unfinished, totals.failed, totals.on_device});
  }
  return merged;
}

// Places that labels told apart may have one name now.
void merge_stuck_places(std::vector<trace::StuckTotals>& places) {
  LaunchCheck merged;
  for (const auto& [work, range, count, age] : std::exchange(places, {})) {
    const bool has_room =
        merged.stuck.size() < kMostStuckPlaces || merged.stuck.contains({work, range});
    merged.add_stuck({work, has_room ? range : std::nullopt}, {count, age});
  }
  places = merged.store().stuck;
}

}  // namespace

trace::History fold_history(const trace::Trace& trace, const trace::Edge& edge,
                            std::vector<trace::Problem>& problems) {
  Stats stats;
  const RowIndex index(trace, stats.rows);
  Tally tally(index);
  Scope scope(trace, &edge);
  fold_scope(scope, {&tally, 1}, nullptr, stats);

  trace::History history{.lanes = std::move(tally.stopped_lanes),
                         .open_launches = std::move(tally.open_launches),
                         .launches = stats.launches.store(),
                         .pauses = fold_pauses(trace, edge),
                         .measured = fold_range_metrics(trace, edge)};
  problems.push_back({problem::kMergedNames, store_names(stats.rows, index, history)});
  merge_stuck_places(history.launches.stuck);

  Nanos oldest_launch = edge.time;
  for (const trace::OpenLaunch& launch : history.open_launches) {
    oldest_launch = std::min(oldest_launch, launch.time);
  }
  history.devices = fold_device_use(trace, edge, oldest_launch);
  return history;
}

}  // namespace weft::analysis
