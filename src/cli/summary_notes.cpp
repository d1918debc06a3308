#include "cli/summary_notes.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cli/text_table.hpp"
#include "cli/units.hpp"

namespace weft::cli {

using analysis::Summary;

void write_pauses(Output& out, const Summary& summary) {
  const analysis::RecordedTime& recorded = summary.recorded;
  if (!recorded.has_pauses) return;
  if (recorded.stretches > 0) {
    // A pause enters the trace when it ends.
    const std::string_view doubt = summary.overview.complete ? "" : "at most ";
    out.paragraph(fmt::format("Recording was on for {}{}, in {}.", doubt,
                              format_duration(recorded.time),
                              counted(recorded.stretches, "stretch", "stretches")));
  } else if (summary.overview.events + summary.overview.evicted_events > 0) {
    out.paragraph("Recording was never on for a whole process.");
  } else {
    out.paragraph(
        "Nothing was recorded, because recording never came on: the program was not resumed, and "
        "reached no window or capture range.");
  }
}

void write_metrics(Output& out, const Summary& summary) {
  const std::vector<analysis::MetricsRow>& rows = summary.metrics.rows;
  if (rows.empty()) return;
  analysis::Table table = analysis::range_metrics_table(summary.metrics);
  table.rows = std::min(table.rows, summary.most_rows);
  if (std::ranges::all_of(rows,
                          [&](const auto& row) { return row.category == rows[0].category; })) {
    std::erase_if(table.columns, [](const auto& column) { return column.key == "category"; });
  }
  out << "\n";
  write_text_panels(out, table, "metrics");
  if (table.rows < rows.size()) {
    out.print("and {}, in --view metrics\n", counted(rows.size() - table.rows, "other", "others"));
  }
}

void write_counters(Output& out, const Summary& summary) {
  constexpr size_t kNamesShown = 3;
  constexpr size_t kWidestName = 24;
  const std::vector<std::string_view> names = counter_names(summary);
  if (names.empty()) return;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kNamesShown); ++i) {
    list.append(i == 0 ? "" : ", ").append(elide(printable(names[i]), kWidestName));
  }
  out << "\n";
  out.paragraph(fmt::format("{}: {}{}. `weft report --view counters` gives the values.",
                            counted(names.size(), "counter", "counters"), list,
                            names.size() > kNamesShown ? " and more" : ""));
}

std::vector<std::string_view> counter_names(const Summary& summary) {
  std::vector<std::string_view> names;
  for (const analysis::StatsRow& row : summary.stats.rows) {
    if ((row.traits & kCounter) != 0 && row.totals.durations.count() > 0) names.push_back(row.name);
  }
  return names;
}

}  // namespace weft::cli
