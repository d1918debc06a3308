#include "formats/perfetto/export.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "analysis/overview.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "cli/commands.hpp"
#include "cli/problems.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

// The file gets its name only once it is whole, so a failure leaves what was there before.
void write_whole_file(const fs::path& path, const std::function<void(int)>& write) {
  if (fs::exists(path) && !fs::is_regular_file(path)) {  // a pipe or a device
    write(open_file(path, O_WRONLY).get());
    return;
  }
  const fs::path target = fs::weakly_canonical(path);
  const std::string partial = fmt::format("{}.{}.partial", target.string(), getpid());
  const Fd file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) throw Error("cannot write '{}': {}", path.string(), errno_text());
  try {
    write(file.get());
    fs::rename(partial, target);
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
}

}  // namespace

void export_trace(const ReadOptions& options) {
  const trace::Trace trace = trace::open_trace(options.trace);
  for (const trace::File& file : trace.files) {
    if (std::error_code absent; fs::equivalent(file.path, options.output, absent)) {
      throw Error("'{}' is part of the trace; give -o another name", options.output.string());
    }
  }
  std::ignore =
      std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like others.
  const auto write = [&](int fd) { formats::export_perfetto(trace, fd); };
  if (options.output != "-") {
    write_whole_file(options.output, write);
  } else if (isatty(STDOUT_FILENO) == 0) {
    write(STDOUT_FILENO);
  } else {
    throw Error("the export is binary, so it is not written to a terminal; give -o a file");
  }
  print_problems(analysis::overview_of(trace, {}).problems);
}

}  // namespace weft::cli
