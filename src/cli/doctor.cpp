#include <dlfcn.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <bit>

#include "base/diagnosis.hpp"
#include "base/file.hpp"
#include "base/perf_events.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/machine_formats.hpp"
#include "collector/arena.hpp"
#include "collector/clocks.hpp"
#include "collector/environment.hpp"
#include "collector/listener.hpp"
#include "wire/environment.hpp"

namespace weft::cli {
namespace {

struct Check {
  std::string_view name;
  bool works;
  std::string detail;
};

void* load(const char* library) {
  void* handle = dlopen(collector::plugin_path(library).c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return handle;
}

Check check_recording() {
  try {
    load(wire::kProbeLibrary);
    const collector::Arena arena(collector::affordable_chunks(0), {});
    collector::traced_environment(collector::Listener().endpoint());
    return {"recording", true,
            "the probe loads, and shared memory and the collector's socket work"};
  } catch (const std::exception& error) {
    return {"recording", false, error.what()};
  }
}

Check check_plugin(const wire::Injection& injection) {
  try {
    const auto diagnose =
        reinterpret_cast<Diagnose>(dlsym(load(injection.library), kDiagnoseSymbol));
    if (diagnose == nullptr) return {injection.runtime, true, "built into the probe"};
    const Diagnosis diagnosis = diagnose();
    return {injection.runtime, diagnosis.works, diagnosis.detail};
  } catch (const std::exception& error) {
    return {injection.runtime, false, error.what()};
  }
}

Check check_hardware_counters() {
  std::vector<std::string_view> found;
  Lack lack = Lack::kNone;
  for (const PerfPair& pair : kPerfPairs) {
    for (const PerfEvent& event : pair) {
      if (event.type == PERF_TYPE_SOFTWARE) continue;
      if (const Fd opened{open_perf_event(event, -1)}) {
        found.push_back(kMetrics[std::countr_zero(event.metrics)].name);
      } else {
        lack = lack_of_perf_event(errno);
      }
    }
  }
  return {"PMU", !found.empty(),
          found.empty()
              ? fmt::format("no hardware counters for --metrics: {}", explain(lack))
              : fmt::format("hardware counters for --metrics: {}", fmt::join(found, ", "))};
}

std::vector<Check> run_checks() {
  std::vector<Check> checks = {check_recording()};
  checks.push_back({"clock", true,
                    collector::cycle_counter_is_usable()
                        ? "the cycle counter"
                        : "the system clock, as the kernel doesn't trust the cycle counter here; "
                          "each event costs more"});
  checks.push_back({"ROCTx", checks[0].works, "built into the probe"});
  for (const wire::Injection& injection : wire::kInjections) {
    checks.push_back(check_plugin(injection));
  }
  checks.push_back(check_hardware_counters());
  return checks;
}

}  // namespace

bool doctor(Format format) {
  const std::vector<Check> checks = run_checks();
  using analysis::Name;
  const analysis::Table table{
      .columns = {{.key = "name", .cell = [&](size_t row) { return Name{checks[row].name}; }},
                  {.key = "works", .cell = [&](size_t row) { return checks[row].works; }},
                  {.key = "detail", .cell = [&](size_t row) { return Name{checks[row].detail}; }}},
      .rows = checks.size()};
  Output out(STDOUT_FILENO);
  if (format == Format::kJson) {
    write_json_rows(out, table);
    out << "\n";
  } else if (format == Format::kCsv) {
    write_csv(out, table);
  } else {
    out << "weft " WEFT_VERSION "\n";
    for (const Check& check : checks) {
      out.paragraph(fmt::format("{:10} {:4} {}", check.name, check.works ? "yes" : "no",
                                printable(check.detail)),
                    std::string(16, ' '));
    }
  }
  out.flush();
  return checks[0].works;
}

}  // namespace weft::cli
