#include "analysis/range_metrics.hpp"

#include <fmt/format.h>

#include "analysis/distribution.hpp"
#include "base/parallel.hpp"
#include "trace/contents.hpp"

namespace weft::analysis {
namespace {

using Form = Metric::Form;
using Rows = HashMap<trace::Title, MetricsRow>;

// Linux has no more, so a higher number is damage.
constexpr uint64_t kMostCores = 8192;

// Which metrics the trace has, and which of them each of its keys is.
struct Layout {
  explicit Layout(const trace::Trace& trace) : column_of(trace.keys.size()) {
    std::set<trace::KeyId> keys;
    for (const trace::Schema& schema : trace.schemas) {
      if ((schema.traits & kMeasured) != 0) keys.insert(schema.keys.begin(), schema.keys.end());
    }
    for (const Metric& metric : kMetrics) {
      for (const trace::KeyId key : keys) {
        if (trace.keys[key].name != metric.key) continue;
        if (present.empty() || present.back() != &metric) present.push_back(&metric);
        column_of[key] = present.size() - 1;
      }
    }
  }

  std::vector<const Metric*> present;
  IdVector<trace::KeyId, std::optional<size_t>> column_of;
};

void add_up(MetricTotal& total, Form form, const MetricTotal& more) {
  total.ranges += more.ranges;
  total.weighted += more.weighted;
  total.weight += more.weight;
  if (form == Form::kLevel) {
    total.number = std::max(total.number, more.number);
  } else {
    add_to(total.number, more.number);
  }
}

void add_value(MetricsRow& row, size_t column, Form form, uint64_t value, Nanos duration) {
  MetricTotal one{.ranges = 1, .number = static_cast<int64_t>(value)};
  if (form == Form::kShare) {
    one.weight = static_cast<double>(std::max<Nanos>(duration, 1));
    one.weighted = std::bit_cast<double>(value) * one.weight;
  }
  if (form == Form::kPlace && value < kMostCores) row.cores.insert(value);
  add_up(row.totals[column], form, one);
}

class Fold {
 public:
  Fold(const trace::Trace& trace, const Layout& layout, Rows& rows)
      : trace_(trace), layout_(layout), rows_(rows) {}

  void add(const trace::Batch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) {
      const trace::LabelId label = batch.labels[row];
      const Role role = trace_.roles[label];
      if (role == Role::kBegin) {
        open_.push_back({label, batch.times[row]});
      } else if (role == Role::kEnd || role == Role::kAbandon) {
        const trace::Schema& end = trace_.schema(label);
        if ((end.traits & kMeasured) != 0) finish(end, batch.times[row], batch.values_of(row));
        open_.pop_back();
      }
    }
  }

  void add(const trace::MeasuredTotals& stored) {
    MetricsRow& row = row_of(stored.label);
    row.count += std::clamp<int64_t>(stored.count, 1, int64_t{1} << 48);
    add_to(row.total, stored.total);
    row.cores.insert(stored.cores.begin(), stored.cores.end());
    for (const auto& [key, ranges, number, weighted, weight] : stored.metrics) {
      const auto metric = std::ranges::find(layout_.present, key, &Metric::key);
      if (metric == layout_.present.end()) continue;
      add_up(row.totals[metric - layout_.present.begin()], (*metric)->form,
             {ranges, number, std::bit_cast<double>(weighted), std::bit_cast<double>(weight)});
    }
  }

 private:
  MetricsRow& row_of(trace::LabelId label) {
    MetricsRow& row = rows_[title_of(trace_, label)];
    if (row.count == 0) {
      row.label = label;
      row.is_symbol = (trace_.schema(label).traits & kSymbol) != 0;
      row.totals.resize(layout_.present.size());
    }
    return row;
  }

  void finish(const trace::Schema& end, Nanos time, std::span<const uint64_t> values) {
    const trace::BegunRange& range = open_.back();
    const Nanos duration = std::max<Nanos>(time - range.start, 0);
    MetricsRow& row = row_of(range.label);
    ++row.count;
    add_to(row.total, duration);
    for (size_t key = 0; key < values.size(); ++key) {
      if (const std::optional<size_t> column = layout_.column_of[end.keys[key]]) {
        add_value(row, *column, layout_.present[*column]->form, values[key], duration);
      }
    }
  }

  const trace::Trace& trace_;
  const Layout& layout_;
  Rows& rows_;
  std::vector<trace::BegunRange> open_;
};

void merge(Rows& into, Rows& from, const Layout& layout) {
  for (auto& [title, more] : from) {
    MetricsRow& row = into[title];
    if (row.count == 0) {
      row = std::move(more);
      continue;
    }
    row.count += more.count;
    add_to(row.total, more.total);
    row.cores.merge(more.cores);
    for (size_t column = 0; column < row.totals.size(); ++column) {
      add_up(row.totals[column], layout.present[column]->form, more.totals[column]);
    }
  }
}

std::string list_of(const std::set<uint64_t>& cores) {
  std::string list;
  for (const uint64_t core : cores) {
    if (!cores.contains(core - 1)) {
      list += fmt::format("{}{}", list.empty() ? "" : ",", core);
    } else if (!cores.contains(core + 1)) {
      list += fmt::format("-{}", core);
    }
  }
  return list;
}

Cell cell_of(const MetricsRow& row, size_t column, Form form) {
  const MetricTotal& total = row.totals[column];
  if (total.ranges == 0) return Absent();
  if (form == Form::kPlace) return Name{row.core_list};
  return form == Form::kShare ? Cell(total.weighted / total.weight) : Cell(total.number);
}

// The most ranges that any of the row's totals leaves out.
int64_t incomplete(const MetricsRow& row) {
  int64_t most = 0;
  for (const MetricTotal& total : row.totals) {
    if (total.ranges > 0) most = std::max(most, row.count - static_cast<int64_t>(total.ranges));
  }
  return most;
}

Unit unit_of(const Metric& metric) {
  constexpr std::array kUnits = {Unit::kCount, Unit::kNanos, Unit::kBytes, Unit::kPercent};
  return kUnits[static_cast<size_t>(metric.unit)];
}

void add_histories(const trace::Trace& trace, const Layout& layout, Rows& rows) {
  Fold fold(trace, layout, rows);
  for (const trace::Run& run : trace.runs) {
    for (const trace::MeasuredTotals& stored : run.history.measured) fold.add(stored);
  }
}

}  // namespace

std::vector<trace::MeasuredTotals> fold_range_metrics(const trace::Trace& trace,
                                                      const trace::Edge& edge) {
  if (!may_hold(trace, kMeasured)) return {};
  const Layout layout(trace);
  Rows rows;
  add_histories(trace, layout, rows);
  trace::BlockReader reader(trace, trace::WithAttributes::kYes);
  for (const trace::TrackId lane : all_lanes(trace)) {
    const size_t evicted = std::ranges::count_if(
        trace.blocks[lane],
        [&](const trace::Block& block) { return !edge.keeps(trace, block.file); });
    trace::LaneReader batches(reader, lane, 0, evicted);
    Fold fold(trace, layout, rows);
    for (trace::Batch batch; batches.next(batch);) fold.add(batch);
  }

  std::vector<trace::MeasuredTotals> measured;
  for (const auto& [title, row] : rows) {
    measured.push_back({row.label, row.count, row.total, {}, {row.cores.begin(), row.cores.end()}});
    for (size_t column = 0; const auto& [ranges, number, weighted, weight] : row.totals) {
      measured.back().metrics.push_back({std::string(layout.present[column++]->key), ranges, number,
                                         std::bit_cast<uint64_t>(weighted),
                                         std::bit_cast<uint64_t>(weight)});
    }
  }
  return measured;
}

RangeMetrics compute_range_metrics(const trace::Trace& trace, size_t workers) {
  if (!may_hold(trace, kMeasured)) return {};
  const Layout layout(trace);
  const std::vector<trace::TrackId> lanes = all_lanes(trace);
  Progress progress("reading metrics", trace::stored_bytes(trace, lanes));
  std::vector<Rows> parts(workers);
  parallel_for(lanes.size(), workers, [&](size_t lane, size_t worker) {
    trace::BlockReader reader(trace, trace::WithAttributes::kYes, &progress);
    trace::LaneReader batches(reader, lanes[lane]);
    Fold fold(trace, layout, parts[worker]);
    for (trace::Batch batch; batches.next(batch);) fold.add(batch);
  });
  add_histories(trace, layout, parts.front());
  for (Rows& part : std::span(parts).subspan(1)) merge(parts.front(), part, layout);

  RangeMetrics result{.present = layout.present};
  for (auto& [title, row] : parts.front()) {
    row.category = title.first;
    row.name = trace.names[title.second];
    row.core_list = list_of(row.cores);
    result.rows.push_back(std::move(row));
  }
  std::ranges::sort(result.rows, [](const MetricsRow& a, const MetricsRow& b) {
    return std::tie(b.total, a.category, a.name) < std::tie(a.total, b.category, b.name);
  });
  return result;
}

Table range_metrics_table(const RangeMetrics& metrics) {
  const auto of = [&metrics](auto get) {
    return [&metrics, get](size_t row) -> Cell { return std::invoke(get, metrics.rows[row]); };
  };
  using enum Need;
  using enum Unit;
  Table table{.columns =
                  {
                      {"category", "category", kPlain, kAlways,
                       of([](const MetricsRow& row) { return Name{row.category}; })},
                      {"name", "name", kPlain, kAlways,
                       of([](const MetricsRow& row) { return Name{row.name, row.is_symbol}; })},
                      {"count", "count", kCount, kAlways, of(&MetricsRow::count)},
                      {"total_ns", "total", kNanos, kAlways, of(&MetricsRow::total)},
                  },
              .rows = metrics.rows.size()};
  for (size_t column = 0; column < metrics.present.size(); ++column) {
    const Metric& metric = *metrics.present[column];
    table.columns.push_back(
        {metric.key, metric.heading, unit_of(metric), kAlways,
         of([column, &metric](const MetricsRow& row) { return cell_of(row, column, metric.form); }),
         metric.reading == Reading::kEstimated});
  }
  table.columns.push_back({"incomplete", "incomplete", kCount, kAlways, of(incomplete), true});
  return table;
}

}  // namespace weft::analysis
