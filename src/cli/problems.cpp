#include "cli/problems.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "cli/machine_formats.hpp"
#include "trace/problems.hpp"

namespace weft::cli {

void print_problems(std::span<const trace::Problem> problems) {
  Output out(STDERR_FILENO);
  for (const trace::Problem& problem : problems) {
    const std::string message = "weft: " + printable(trace::describe(problem));
    // In a log, one line each is easier to search.
    out.is_terminal() ? out.paragraph(message, "      ") : out.print("{}\n", message);
  }
  out.flush();
}

void write_json_problems(Output& out, std::span<const trace::Problem> problems) {
  out << "[";
  for (const trace::Problem& problem : problems) {
    out.print(R"({}{{"kind": {}, "count": {}, "message": {}}})",
              &problem == problems.data() ? "\n  " : ",\n  ", json_string(problem.kind),
              problem.count, json_string(trace::describe(problem)));
  }
  out << (problems.empty() ? "]" : "\n]");
}

}  // namespace weft::cli
