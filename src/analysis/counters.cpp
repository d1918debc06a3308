#include "analysis/counters.hpp"

#include <cmath>

#include "analysis/pauses.hpp"
#include "base/parallel.hpp"
#include "trace/contents.hpp"

namespace weft::analysis {
namespace {

using trace::Nanos;

class Series {
 public:
  void add(double value, Nanos time) {
    hold_until(time);
    if (row_.samples++ == 0) row_.first = value;
    row_.last = value;
    if (!std::isfinite(value)) {
      ++row_.not_finite;
      return;
    }
    row_.min = std::fmin(row_.min, value);
    row_.max = std::fmax(row_.max, value);
    row_.mean = value;  // In case none holds for any time.
  }

  CounterRow finish(Nanos end) {
    hold_until(end);
    if (held_ > 0) row_.mean = std::clamp(static_cast<double>(area_ / held_), row_.min, row_.max);
    return row_;
  }

 private:
  void hold_until(Nanos time) {
    if (std::isfinite(row_.last) && time > since_) {
      area_ += static_cast<long double>(row_.last) * (time - since_);
      held_ += time - since_;
    }
    since_ = time;
  }

  CounterRow row_;
  Nanos since_ = 0;
  Nanos held_ = 0;
  long double area_ = 0;  // A double could overflow.
};

std::vector<CounterRow> counters_of(const trace::Trace& trace, const trace::Process& process,
                                    Progress& progress) {
  trace::BlockReader reader(trace, trace::WithAttributes::kYes, &progress);
  trace::EventStream events(reader, tracks_of(trace, process.id, trace::TrackKind::kLane));
  PauseSweep clock(trace, {&process.id, 1});
  HashMap<trace::Title, Series> counters;
  Nanos end = trace.end_of(process.id);
  while (const trace::Event* event = events.next()) {
    if (const std::optional<double> value = trace::counter_value(trace, *event)) {
      counters[title_of(trace, event->label)].add(*value, clock.without_pauses(event->time));
      end = std::max(end, event->time);
    }
  }
  std::vector<CounterRow> rows;
  for (auto& [title, series] : counters) {
    CounterRow& row = rows.emplace_back(series.finish(clock.without_pauses(end)));
    row.process = &process;
    row.category = title.first;
    row.name = trace.names[title.second];
  }
  return rows;
}

}  // namespace

std::vector<CounterRow> compute_counters(const trace::Trace& trace, size_t workers) {
  if (!may_hold(trace, kCounter)) return {};
  Progress progress("reading counters", trace::stored_bytes(trace, all_lanes(trace)));
  std::vector<std::vector<CounterRow>> by_process(trace.processes.size());
  parallel_for(by_process.size(), workers, [&](size_t index, size_t /*worker*/) {
    const trace::Process& process = trace.processes[static_cast<trace::ProcessId>(index)];
    by_process[index] = counters_of(trace, process, progress);
  });
  std::vector<CounterRow> rows;
  for (const auto& some : by_process) rows.insert(rows.end(), some.begin(), some.end());
  std::ranges::stable_sort(rows, {},
                           [](const CounterRow& row) { return std::pair(row.category, row.name); });
  return rows;
}

Table counters_table(const std::vector<CounterRow>& rows) {
  const auto of = [&rows](auto get) {
    return [&rows, get](size_t row) -> Cell { return std::invoke(get, rows[row]); };
  };
  const auto count = [&](auto member) {
    return of([member](const CounterRow& row) { return static_cast<int64_t>(row.*member); });
  };
  using enum Need;
  using enum Unit;
  return {
      .columns =
          {
              {"category", "category", kPlain, kMedium,
               of([](const CounterRow& row) { return Name{row.category}; })},
              {"name", "name", kPlain, kAlways,
               of([](const CounterRow& row) { return Name{row.name}; })},
              {"pid", "pid", kPlain, kHigh,
               of([](const CounterRow& row) { return int64_t{row.process->pid}; })},
              {"process", "process", kPlain, kLow,
               of([](const CounterRow& row) { return Name{row.process->name}; })},
              {"rank", "rank", kPlain, kHigh, of([](const CounterRow& row) {
                 const std::optional<uint32_t>& rank = row.process->rank;
                 return rank ? Cell(int64_t{*rank}) : Absent();
               })},
              {"samples", "samples", kCount, kAlways, count(&CounterRow::samples)},
              {"first", "first", kPlain, kHigh, of(&CounterRow::first)},
              {"last", "last", kPlain, kAlways, of(&CounterRow::last)},
              {"min", "min", kPlain, kAlways, of(&CounterRow::min)},
              {"max", "max", kPlain, kAlways, of(&CounterRow::max)},
              {"mean", "mean", kPlain, kAlways, of(&CounterRow::mean)},
              {"not_finite", "not finite", kCount, kAlways, count(&CounterRow::not_finite), true},
          },
      .rows = rows.size()};
}

}  // namespace weft::analysis
