#include <unistd.h>

#include "analysis/counters.hpp"
#include "analysis/range_metrics.hpp"
#include "base/parallel.hpp"
#include "cli/commands.hpp"
#include "cli/machine_formats.hpp"
#include "cli/problems.hpp"
#include "cli/summary_notes.hpp"
#include "cli/summary_text.hpp"
#include "cli/text_table.hpp"
#include "cli/units.hpp"

namespace weft::cli {
namespace {

using analysis::Summary;

constexpr size_t kRowsOnATerminal = 40;

// CSV has room for one table, so the sections follow each other, and a column names them.
void write_summary_csv(Output& out, const Summary& summary) {
  analysis::RowList rows;
  std::vector<std::string_view> sections;
  for (const Summary::Section& section : summary.sections) {
    rows.insert(rows.end(), section.rows.begin(), section.rows.end());
    sections.resize(rows.size(), section.key);
  }
  analysis::Table table = analysis::stats_table(summary.stats, rows);
  table.columns.insert(table.columns.begin(), {.key = "section", .cell = [&](size_t row) {
                                                 return analysis::Name{sections[row]};
                                               }});
  write_csv(out, table);
}

void write_summary_json(Output& out, const trace::Trace& trace, const Summary& summary) {
  out << "{";
  write_json_members(out, analysis::overview_table(trace, summary.overview));
  if (const auto& outcome = trace.runs.begin()->outcome; outcome && trace.runs.size() == 1) {
    out.print(
        R"(, "exit_code": {}, "signal": {}, "user_ns": {}, "system_ns": {}, "peak_rss_bytes": {})",
        outcome->exit_code, outcome->signal, outcome->user_time, outcome->system_time,
        outcome->peak_rss_bytes);
  }
  out.print(R"(, "recorded_ns": {}, "recorded_stretches": {}, "counters": {})",
            summary.recorded.time, summary.recorded.stretches, counter_names(summary).size());
  out.print(", \"waiting_for_devices_ns\": {},\n\"devices\": ", summary.waiting_for_devices);
  write_json_rows(out, analysis::device_use_table(summary.devices));
  out << ",\n\"still_inside\": ";
  write_json_rows(out, analysis::open_stacks_table(summary.still_inside));
  out << ",\n\"never_completed\": ";
  write_json_rows(out, analysis::stuck_launches_table(summary.never_completed));
  for (const Summary::Section& section : summary.sections) {
    out.print(",\n\"{}\": ", section.key);
    write_json_rows(out, analysis::stats_table(summary.stats, section.rows));
  }
  analysis::Table metrics = analysis::range_metrics_table(summary.metrics);
  metrics.rows = std::min(metrics.rows, summary.most_rows);
  out << ",\n\"metrics\": ";
  write_json_rows(out, metrics);
  out << ",\n\"problems\": ";
  write_json_problems(out, summary.overview.problems);
  out << "}\n";
}

void write_view(Output& out, analysis::Table table, const ReadOptions& options,
                std::string_view if_empty,
                decltype(write_text_table)* write_text = write_text_table) {
  const size_t rows = table.rows;
  const bool is_read_now = options.format == Format::kText && out.is_terminal();
  table.rows = std::min(rows, options.top.value_or(is_read_now ? kRowsOnATerminal : SIZE_MAX));
  if (options.format == Format::kJson) {
    write_json_rows(out, table);
    out << "\n";
  } else if (options.format == Format::kCsv) {
    write_csv(out, table);
  } else if (rows == 0) {
    out.paragraph(if_empty, "");
  } else {
    write_text(out, table, "name");
    if (table.rows < rows) {
      out.print("and {}; --top N shows more\n", counted(rows - table.rows, "other", "others"));
    }
  }
}

// Each view returns the trace's problems, which are all known only once it has been read.
std::vector<trace::Problem> summary_view(Output& out, const trace::Trace& trace,
                                         const ReadOptions& options) {
  const Summary summary(trace, options.top.value_or(kSummaryRows), usable_cores());
  if (options.format == Format::kJson) {
    write_summary_json(out, trace, summary);
  } else if (options.format == Format::kCsv) {
    write_summary_csv(out, summary);
  } else {
    write_summary_text(out, trace, summary);
  }
  return summary.overview.problems;
}

std::vector<trace::Problem> stats_view(Output& out, const trace::Trace& trace,
                                       const ReadOptions& options) {
  const analysis::Stats stats = analysis::compute_stats(trace, usable_cores());
  const analysis::RowList rows = analysis::by_total_time(stats);
  write_view(out, analysis::stats_table(stats, rows), options, "The trace holds no events.");
  return analysis::overview_of(trace, stats).problems;
}

std::vector<trace::Problem> metrics_view(Output& out, const trace::Trace& trace,
                                         const ReadOptions& options) {
  const analysis::RangeMetrics metrics = analysis::compute_range_metrics(trace, usable_cores());
  write_view(out, analysis::range_metrics_table(metrics), options,
             "The trace holds no metrics. `weft run --metrics LIST` measures annotated ranges.",
             write_text_panels);
  return analysis::overview_of(trace, {}).problems;
}

std::vector<trace::Problem> counters_view(Output& out, const trace::Trace& trace,
                                          const ReadOptions& options) {
  const std::vector<analysis::CounterRow> rows = analysis::compute_counters(trace, usable_cores());
  write_view(out, analysis::counters_table(rows), options, "The trace holds no counters.");
  const analysis::Overview overview = analysis::overview_of(trace, {});
  if (overview.evicted_events > 0) {
    out.flush();
    complain(fmt::format("these are the values from {} on; earlier ones have been deleted",
                         format_duration(overview.kept_from)));
  }
  return overview.problems;
}

std::vector<trace::Problem> show(Output& out, const trace::Trace& trace,
                                 const ReadOptions& options) {
  switch (options.view) {
    case View::kStats:
      return stats_view(out, trace, options);
    case View::kMetrics:
      return metrics_view(out, trace, options);
    case View::kCounters:
      return counters_view(out, trace, options);
    default:
      return summary_view(out, trace, options);
  }
}

}  // namespace

void report(const ReadOptions& options) {
  const trace::Trace trace = trace::open_trace(options.trace);
  Output out(STDOUT_FILENO);
  const std::vector<trace::Problem> problems = show(out, trace, options);
  out.flush();
  print_problems(problems);
}

}  // namespace weft::cli
