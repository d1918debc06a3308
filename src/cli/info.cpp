#include <unistd.h>

#include "analysis/overview.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/machine_formats.hpp"
#include "cli/problems.hpp"
#include "cli/text_table.hpp"
#include "trace/verify.hpp"

namespace weft::cli {
namespace {

void write_text_devices(Output& out, const trace::Trace& trace) {
  for (const trace::Device& device : trace.devices) {
    out.print("\ndevice {}: {}\n", device.number, printable(device.name));
    for (const trace::Property& property : device.properties) {
      out.print("  {:36}{}\n", printable(property.name),
                property.number ? std::to_string(*property.number) : printable(property.text));
    }
  }
}

void write_json_devices(Output& out, const trace::Trace& trace) {
  out << "[";
  for (const trace::Device& device : trace.devices) {
    out.print(R"({}{{"device": {}, "name": {}, "uuid": {})",
              index_of(device.id) == 0 ? "\n  " : ",\n  ", device.number, json_string(device.name),
              json_string(device.uuid));
    for (const trace::Property& property : device.properties) {
      out.print(", {}: {}", json_string(property.name),
                property.number ? std::to_string(*property.number) : json_string(property.text));
    }
    out << "}";
  }
  out << (trace.devices.empty() ? "]" : "\n]");
}

}  // namespace

bool info(const ReadOptions& options) {
  const trace::Trace trace = trace::open_trace(options.trace, trace::Names::kLeftOut);
  if (options.verify) trace::verify(trace, usable_cores());
  const analysis::Overview overview = analysis::compute_overview(trace, usable_cores());
  analysis::Table table = analysis::overview_table(trace, overview);
  if (const auto& snapshot = trace.runs.begin()->snapshot) {
    table.columns.push_back({.key = "snapshot_reason",
                             .heading = "snapshot for",
                             .cell = [&](size_t) { return analysis::Name{snapshot->reason}; }});
  }
  const bool is_sound = trace.damage->places.empty();
  if (options.verify)
    table.columns.push_back(
        {.key = "verified", .heading = "verified", .cell = [=](size_t) { return is_sound; }});
  Output out(STDOUT_FILENO);
  if (options.format == Format::kJson) {
    out << "{";
    write_json_members(out, table);
    out << ",\n\"devices\": ";
    write_json_devices(out, trace);
    out << ",\n\"problems\": ";
    write_json_problems(out, overview.problems);
    out << "}\n";
  } else if (options.format == Format::kCsv) {
    write_csv(out, table);
  } else {
    write_text_record(out, table);
    write_text_devices(out, trace);
  }
  out.flush();
  if (options.format != Format::kJson) print_problems(overview.problems);
  return is_sound || !options.verify;
}

}  // namespace weft::cli
