#include "cli/summary_text.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "cli/summary_notes.hpp"
#include "cli/text_table.hpp"
#include "cli/units.hpp"

namespace weft::cli {
namespace {

using analysis::Summary;

std::string ending(const trace::Outcome& outcome) {
  if (outcome.signal != 0) {
    return fmt::format(" and was ended by signal {} ({})", outcome.signal,
                       strsignal(static_cast<int>(outcome.signal)));
  }
  return outcome.exit_code == 0 ? "" : fmt::format(" and exited with status {}", outcome.exit_code);
}

void write_run(Output& out, const trace::Trace& trace, const analysis::Overview& overview) {
  const trace::Run& run = *trace.runs.begin();
  const std::string command = elide(printable(run.recording.command), out.width());
  if (run.outcome && trace.runs.size() == 1) {
    const trace::Outcome& outcome = *run.outcome;
    out.paragraph(fmt::format("{} ran for {}{}. CPU: {} user, {} system. Peak memory: {}.", command,
                              format_duration(outcome.time - run.recording.start), ending(outcome),
                              format_duration(outcome.user_time),
                              format_duration(outcome.system_time),
                              format_bytes(outcome.peak_rss_bytes)));
  } else {
    out.paragraph(fmt::format("{}: {} recorded.", command, format_duration(trace.duration)));
  }
  out.paragraph(fmt::format("{} from {} in {}, saved in {} ({}).",
                            counted(overview.events + overview.evicted_events, "event", "events"),
                            counted(overview.threads, "thread", "threads"),
                            counted(overview.processes, "process", "processes"),
                            printable(trace.path.string()), format_bytes(overview.bytes)));
  if (overview.evicted_events > 0) {
    out.paragraph(fmt::format(
        "The statistics cover all of them. The time line has the last {}, from {} on, with {}.",
        format_duration(trace.duration - overview.kept_from), format_duration(overview.kept_from),
        counted(overview.events, "event", "events")));
  }
  if (run.snapshot) {
    out.paragraph(
        fmt::format("This is a snapshot, taken for: {}", printable(run.snapshot->reason)));
  }
}

// The title heads the last column.
void write_titled(Output& out, const analysis::Table& table, std::string_view title,
                  size_t left_out) {
  out << "\n";
  write_text_table(out, table, title);
  if (left_out > 0) out.print("and {}\n", counted(left_out, "other", "others"));
}

void write_loose_ends(Output& out, analysis::Table table, std::string_view title,
                      size_t most_rows) {
  const size_t rows = std::exchange(table.rows, std::min(table.rows, most_rows));
  if (rows > 0) write_titled(out, table, title, rows - table.rows);
}

void write_section(Output& out, const Summary& summary, const Summary::Section& section) {
  analysis::Table table = analysis::stats_table(summary.stats, section.rows);
  const auto& rows = section.rows;
  const bool nests = std::ranges::any_of(
      rows, [](const auto* row) { return row->totals.self != row->totals.durations.total(); });
  const bool one_category = std::ranges::all_of(
      rows, [&](const auto* row) { return row->category == rows[0]->category; });
  std::erase_if(table.columns, [&](const analysis::Column& column) {
    return column.need <= analysis::Need::kMedium || (column.key == "self_ns" && !nests) ||
           (column.key == "category" && (one_category || section.key == "device_work"));
  });
  write_titled(out, table, section.title, section.left_out);
}

}  // namespace

void write_summary_text(Output& out, const trace::Trace& trace, const Summary& summary) {
  write_run(out, trace, summary.overview);
  write_pauses(out, summary);
  write_loose_ends(out, analysis::open_stacks_table(summary.still_inside), "still inside",
                   summary.most_rows);
  write_loose_ends(out, analysis::stuck_launches_table(summary.never_completed),
                   "launched, not seen to complete", summary.most_rows);
  if (!summary.devices.empty()) {
    out << "\n";
    write_text_table(out, analysis::device_use_table(summary.devices));
    out.paragraph(fmt::format("Threads spent {} in calls that wait for a device.",
                              format_duration(summary.waiting_for_devices)));
  }
  for (const Summary::Section& section : summary.sections) {
    if (!section.rows.empty()) write_section(out, summary, section);
  }
  write_metrics(out, summary);
  write_counters(out, summary);
  if (summary.overview.events + summary.overview.evicted_events == 0 &&
      summary.overview.problems.empty() && !summary.recorded.has_pauses) {
    out.paragraph(
        "The program did no device work and has no annotations. To see where its time goes, mark "
        "ranges with WEFT_SCOPE, NVTX or ROCTx.",
        "");
  }
}

}  // namespace weft::cli
