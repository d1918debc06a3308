#include "analysis/tally.hpp"

namespace weft::analysis {

void Totals::merge(Totals&& other) {
  durations.merge(std::move(other.durations));
  add_to(self, other.self);
  add_to(launched, other.launched);
  unfinished += other.unfinished;
  failed += other.failed;
  on_device |= other.on_device;
}

void LaunchCheck::add_stuck(const Place& place, const Stuck& more) {
  Stuck& sum = stuck[place];
  sum = {sum.count + more.count, std::max(sum.age, more.age)};
  never_completed += more.count;
}

void LaunchCheck::merge(const LaunchCheck& other) {
  for (const auto& [place, more] : other.stuck) add_stuck(place, more);
  operations += other.operations;
  linked += other.linked;
  started_before_launch += other.started_before_launch;
  most_early = std::max(most_early, other.most_early);
}

void LaunchCheck::merge(const trace::LaunchTotals& stored) {
  for (const auto& [work, range, count, age] : stored.stuck) add_stuck({work, range}, {count, age});
  merge(LaunchCheck{stored.operations, stored.linked, stored.started_before_launch,
                    stored.most_early});
}

trace::LaunchTotals LaunchCheck::store() const {
  trace::LaunchTotals stored{operations, linked, started_before_launch, most_early};
  for (const auto& [place, sum] : stuck) {
    stored.stuck.push_back({place.work, place.range, sum.count, sum.age});
  }
  return stored;
}

RowIndex::RowIndex(const trace::Trace& trace, std::vector<StatsRow>& rows) : captured(trace) {
  // Rows of one name but different categories are few, so they form a list. Both count from 1.
  IdVector<trace::NameId, uint32_t> first_of_name(trace.names.size());
  std::vector<uint32_t> next_of_row;
  rows.reserve(trace.names.size() + 64);
  for (const trace::LabelEntry& label : trace.labels) {
    const trace::Schema& schema = trace.schemas[label.schema];
    const bool is_mark = schema.role == Role::kMark;
    uint32_t row = first_of_name[label.name];
    while (row != 0 &&
           (rows[row - 1].category != schema.category || rows[row - 1].is_mark != is_mark ||
            ((rows[row - 1].traits ^ schema.traits) & (kCounter | kPaused)) != 0)) {
      row = next_of_row[row - 1];
    }
    if (row == 0) {
      rows.push_back({schema.category, trace.names[label.name], schema.traits, is_mark});
      row = rows.size();
      next_of_row.push_back(std::exchange(first_of_name[label.name], row));
    }
    row_of.add(row - 1);
  }
  exact_values = std::vector<std::atomic<uint32_t>>(rows.size());
}

Tally::Entry& Tally::add_entry(uint32_t row) {
  return entries_.emplace_back(Entry{row, &index_->exact_values[row]});
}

void Tally::add_history(const trace::Trace& trace, const trace::Run& run) {
  for (size_t index = 0; const trace::NameTotals& name : run.history.names) {
    const trace::LabelId label = trace.files[run.history_file].labels[index++];
    if (auto durations = Distribution::restore(name.durations)) {
      totals(label).merge({std::move(*durations), name.self, name.launched, name.unfinished,
                           name.failed, name.on_device});
    } else {
      trace.note_damage(run.history_file, 0);
    }
  }
  launches.merge(run.history.launches);
}

void Tally::merge(std::span<Tally> tallies, Stats& into) {
  SplitRanges split;
  for (Tally& tally : tallies) {
    for (Entry& entry : std::exchange(tally.entries_, {})) {
      into.rows[entry.row].totals.merge(std::move(entry.totals));
    }
    into.launches.merge(tally.launches);
    for (const auto& [key, part] : tally.split) {
      SplitRange& whole = split[key];
      add_to(whole.children, part.children);
      if (part.finished) whole.finished = part.finished;
      if (part.parent_start) whole.parent_start = part.parent_start;
    }
  }
  while (!split.empty()) {  // the deepest first
    const auto [key, range] = *split.rbegin();
    const auto [lane, depth, start] = key;
    split.erase(key);
    if (range.parent_start)
      add_to(split[{lane, depth - 1, *range.parent_start}].children, range.children);
    if (!range.finished) continue;
    add_to(into.rows[tallies[0].index_->row_of[*range.finished]].totals.self, -range.children);
  }
}

}  // namespace weft::analysis
