#include "collector/record.hpp"

#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/collector.hpp"
#include "collector/environment.hpp"
#include "collector/output_folder.hpp"
#include "collector/proc_files.hpp"
#include "collector/program.hpp"
#include "wire/ticks.hpp"

namespace weft::collector {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Helpers such as Python's resource tracker end just after their parent.
constexpr auto kGraceForDescendants = 250ms;
// A daemon's last parent can exit before the daemon itself has connected.
constexpr auto kGraceForLateCallers = 500ms;

trace::Recording describe_recording(const RecordOptions& options) {
  utsname host{};
  uname(&host);
  const std::vector<std::string_view> command(options.command.begin(), options.command.end());
  return {.host = host.nodename,
          .boot_id = read_small_file("/proc/sys/kernel/random/boot_id").substr(0, 36),
          .command = command_name(command),
          .job = job_name(),
          .weft_version = WEFT_VERSION,
          .start = host_time(),
          .start_unix_ns = static_cast<int64_t>(wire::read_clock(CLOCK_REALTIME))};
}

trace::Outcome outcome_of(const Program::Ending& ending) {
  const auto nanos = [](timeval time) { return (time.tv_sec * 1'000'000 + time.tv_usec) * 1000; };
  const int status = ending.wait_status;
  return {.time = host_time(),
          .exit_code = static_cast<uint32_t>(WIFEXITED(status) ? WEXITSTATUS(status) : 0),
          .signal = static_cast<uint32_t>(WIFSIGNALED(status) ? WTERMSIG(status) : 0),
          .user_time = nanos(ending.usage.ru_utime),
          .system_time = nanos(ending.usage.ru_stime),
          .peak_rss_bytes = static_cast<uint64_t>(ending.usage.ru_maxrss) * 1024};
}

[[noreturn]] void collect_in_background(Collector& collector) noexcept {
  setsid();
  point_at_dev_null(STDERR_FILENO);
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  sigaddset(&stop, SIGINT);
  const timespec at_once{};
  auto last_seen = Clock::now();
  while (Clock::now() - last_seen < kGraceForLateCallers &&
         sigtimedwait(&stop, nullptr, &at_once) < 0) {
    collector.work();
    if (Clock::now() - last_seen > 100ms && collector.processes_running() > 0) {
      last_seen = Clock::now();
    }
  }
  collector.close();
  _exit(0);
}

// The user gets their prompt back as they would without Weft, and no event is lost for it.
bool go_on_in_background(Collector& collector) {
  collector.flush();
  const pid_t pid = fork();
  if (pid == 0) collect_in_background(collector);
  return pid > 0;
}

// Returns whether the recording goes on in the background.
bool collect(Program& program, pid_t pid, Collector& collector, trace::Writer& writer) {
  const auto work = [&] {
    collector.work(program.descriptor());
    program.attend();
  };
  while (!program.ending()) work();
  writer.put(outcome_of(*program.ending()));
  collector.process_ended(pid);
  const auto deadline = Clock::now() + kGraceForDescendants;
  while (program.has_descendants() && Clock::now() < deadline) work();
  if (program.has_descendants() && go_on_in_background(collector)) return true;
  collector.close();
  return false;
}

}  // namespace

Recorded record(const RecordOptions& options) {
  Program program;
  OutputFolder folder(options.output, options.command.at(0), options.replace);
  const trace::Recording recording = describe_recording(options);
  std::optional<trace::Writer> writer(std::in_place, folder.path(), recording);
  std::optional<Collector> collector(std::in_place, *writer,
                                     wire::Settings{.use_cycle_counter = cycle_counter_is_usable(),
                                                    .api_calls = options.api_calls,
                                                    .graphs = options.graphs});
  Environment environment = traced_environment(collector->endpoint());
  wire::ShortText found;
  const wire::Obstacle* obstacle =
      wire::obstacle_in(wire::find_on_path(options.command[0].c_str(), found));
  if (obstacle != nullptr && obstacle->upsets_loader) leave_out_probe(environment);
  const pid_t pid = program.start(options.command, environment.settings);
  folder.commit();

  Recorded recorded;
  std::string failure;
  try {
    collector->expect(pid, recording.command, obstacle);
    if (collect(program, pid, *collector, *writer)) {
      recorded.notices.emplace_back(
          "processes that the command started are still running; the recording goes on until they "
          "end");
    }
    failure = writer->failure();
  } catch (const std::exception& error) {
    // The program still needs its signals passed on, and the user its exit status.
    collector.reset();
    writer.reset();
    failure = fmt::format("the collector failed: {}", error.what());
    program.wait();
  }
  recorded.wait_status = program.ending()->wait_status;

  for (const std::string& variable : environment.displaced) {
    recorded.notices.push_back(
        fmt::format("{} named another tool, which this run did not load", variable));
  }
  if (access(folder.path().c_str(), F_OK) != 0) {
    recorded.notices.push_back(
        fmt::format("'{}' was removed or renamed during the run", folder.path().string()));
  } else {
    recorded.trace = folder.path();
  }
  if (!failure.empty()) recorded.notices.push_back(failure + "; the trace ends there");
  return recorded;
}

}  // namespace weft::collector
