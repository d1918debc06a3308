#include <unistd.h>

#include "analysis/fold_history.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/problems.hpp"
#include "cli/run_settings.hpp"
#include "cli/summary_text.hpp"
#include "cli/units.hpp"
#include "collector/program.hpp"

namespace weft::cli {
namespace {

void print_summary(const trace::Trace& trace) {
  const analysis::Summary summary(trace, kSummaryRows, usable_cores());
  Output out(STDERR_FILENO);
  out << "\n";
  write_summary_text(out, trace, summary);
  if (summary.overview.events + summary.overview.evicted_events > 0) {
    std::filesystem::path path = trace.path;
    if (path.native().starts_with('-')) path = "." / path;
    const std::string word = printable(shell_word(path.native()));
    out.print(
        "\nAll names:  weft report {0} --view stats\n"
        "Time line:  weft export {0} --format perfetto -o trace.pftrace\n"
        "            then open that at ui.perfetto.dev\n",
        word);
  }
  out.flush();
  print_problems(summary.overview.problems);
}

void print_result(const std::filesystem::path& path, bool quiet) {
  if (quiet) {
    print_problems(
        analysis::overview_of(trace::open_trace(path, trace::Names::kLeftOut), {}).problems);
  } else {
    print_summary(trace::open_trace(path));
  }
}

}  // namespace

void run(const RunOptions& options) {
  collector::RecordOptions record = options.record;
  record.fold = analysis::fold_history;
  const collector::Recorded recorded = collector::record(record);
  // The program has run, so its exit status stands whatever becomes of the summary.
  try {
    if (!recorded.trace.empty()) print_result(recorded.trace, options.quiet);
  } catch (const std::exception& error) {
    complain(error.what());
  }
  if (recorded.snapshots > 0 && !options.quiet) {
    complain(fmt::format(
        "saved {} in '{}'", counted(recorded.snapshots, "snapshot", "snapshots"),
        (recorded.snapshots == 1 ? recorded.last_snapshot : recorded.last_snapshot.parent_path())
            .string()));
  }
  if (recorded.names_met) {
    for (const std::string& note : names_not_met(options.record, *recorded.names_met))
      complain(note);
  }
  if (recorded.goes_on)
    complain(
        "processes that the command started are still running; the recording goes on until they "
        "end");
  collector::end_like(recorded.wait_status);
}

}  // namespace weft::cli
