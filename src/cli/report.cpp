#include <unistd.h>

#include "base/parallel.hpp"
#include "cli/commands.hpp"
#include "cli/machine_formats.hpp"
#include "cli/problems.hpp"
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
  if (const auto& outcome = trace.files.begin()->outcome; outcome && trace.files.size() == 1) {
    out.print(
        R"(, "exit_code": {}, "signal": {}, "user_ns": {}, "system_ns": {}, "peak_rss_bytes": {})",
        outcome->exit_code, outcome->signal, outcome->user_time, outcome->system_time,
        outcome->peak_rss_bytes);
  }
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
  out << ",\n\"problems\": ";
  write_json_problems(out, summary.overview.problems);
  out << "}\n";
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
  analysis::Table table = analysis::stats_table(stats, rows);
  const bool is_read_now = options.format == Format::kText && out.is_terminal();
  table.rows =
      std::min(table.rows, options.top.value_or(is_read_now ? kRowsOnATerminal : SIZE_MAX));
  if (options.format == Format::kJson) {
    write_json_rows(out, table);
    out << "\n";
  } else if (options.format == Format::kCsv) {
    write_csv(out, table);
  } else if (rows.empty()) {
    out << "The trace holds no events.\n";
  } else {
    write_text_table(out, table);
    if (table.rows < rows.size()) {
      out.print("and {}; --top N shows more\n",
                counted(rows.size() - table.rows, "other", "others"));
    }
  }
  return analysis::overview_of(trace, stats).problems;
}

}  // namespace

void report(const ReadOptions& options) {
  const trace::Trace trace = trace::open_trace(options.trace);
  Output out(STDOUT_FILENO);
  const auto view = options.view == View::kStats ? stats_view : summary_view;
  const std::vector<trace::Problem> problems = view(out, trace, options);
  out.flush();
  print_problems(problems);
}

}  // namespace weft::cli
