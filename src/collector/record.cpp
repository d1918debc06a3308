#include "collector/record.hpp"

#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "base/crash.hpp"
#include "base/problem_kinds.hpp"
#include "collector/collector.hpp"
#include "collector/environment.hpp"
#include "collector/flight_recorder.hpp"
#include "collector/launchers.hpp"
#include "collector/output_folder.hpp"
#include "collector/proc_files.hpp"
#include "collector/program.hpp"
#include "collector/snapshots.hpp"
#include "collector/spool.hpp"
#include "trace/recording_files.hpp"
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

trace::Outcome outcome_of(const Program& program, trace::Nanos end) {
  const auto nanos = [](timeval time) { return (time.tv_sec * 1'000'000 + time.tv_usec) * 1000; };
  const int status = *program.ending();
  return {.time = end,
          .exit_code = static_cast<uint32_t>(WIFEXITED(status) ? WEXITSTATUS(status) : 0),
          .signal = static_cast<uint32_t>(WIFSIGNALED(status) ? WTERMSIG(status) : 0),
          .user_time = nanos(program.usage().ru_utime),
          .system_time = nanos(program.usage().ru_stime),
          .peak_rss_bytes = static_cast<uint64_t>(program.usage().ru_maxrss) * 1024};
}

// One `weft run`, from claiming the output to closing the trace.
class Run {
 public:
  explicit Run(const RecordOptions& options)
      : options_(options),
        prefixes_(file_prefixes()),
        folder_(options.output, options.command.at(0), options.replace, prefixes_),
        recording_(describe_recording(options)) {
    const bool is_limited = options.keep.is_limited();
    writer_.emplace(options.spool.empty() ? folder_.path() : options.spool, recording_,
                    prefixes_.of_rank, trace::Segments{is_limited});
    // What stands for the whole recording, from its start to its end.
    const std::filesystem::path first = trace::segment_path(writer_->stem(), 0);
    written_ = is_limited ? trace::history_path(writer_->stem()) : first;
    for (const std::filesystem::path& file : {first, written_}) {
      folder_.remove_unless_committed(file);
      folder_.remove_unless_committed(folder_.path() / file.filename());
      folder_.remove_unless_committed(trace::draft_path(folder_.path() / file.filename()));
    }
    if (is_limited) flight_.emplace(*writer_, recording_, options.keep, options.fold);
    if (!options.spool.empty()) spool_.emplace(writer_->stem(), folder_.path());
    snapshots_.emplace(*writer_, folder_, options);

    wire::Settings settings = options.settings;
    settings.use_cycle_counter = cycle_counter_is_usable();
    collector_.emplace(*writer_, settings, options.steering);
    collector_->on_snapshot = [this](SnapshotRequest request) {
      snapshots_->request(std::move(request));
    };
    collector_->describe_status = [this] {
      return (flight_ ? flight_->describe() + "\n" : "") + snapshots_->describe();
    };
  }

  Recorded record() {
    Environment environment = traced_environment(collector_->endpoint());
    wire::ShortText found;
    const wire::Obstacle* obstacle =
        wire::obstacle_in(wire::find_on_path(options_.command[0].c_str(), found));
    if (obstacle != nullptr && obstacle->upsets_loader) leave_out_probe(environment);
    warn_of_what_is_out_of_reach(environment);
    const pid_t pid = program_.start(options_.command, environment.settings);
    folder_.commit();

    bool goes_on = false;
    try {
      collector_->expect(pid, recording_.command, obstacle);
      goes_on = collect(pid);
    } catch (const std::exception& error) {
      // The program still needs its signals passed on, and the user its exit status.
      snapshots_->catch_up();
      flight_.reset();
      collector_.reset();
      writer_.reset();
      options_.notify(
          fmt::format("recording has stopped, and the trace ends here: {}", error.what()));
      program_.wait();
      program_.step_back();
    }
    return {goes_on ? folder_.path() : settle_trace(),
            *program_.ending(),
            goes_on,
            collector_ && !goes_on ? std::optional(collector_->names_met()) : std::nullopt,
            snapshots_->saved(),
            snapshots_->latest()};
  }

 private:
  void warn_of_what_is_out_of_reach(const Environment& environment) {
    for (const std::string& variable : environment.displaced) {
      options_.notify(fmt::format("{} named another tool, which this run does not load", variable));
    }
    if (const auto remote = remote_launch(options_.command, options_.option_words)) {
      options_.notify(fmt::format(
          "what `{}` starts is out of reach, and will not be recorded. Put Weft inside it:",
          remote->launcher));
      options_.notify("  " + remote->command_that_works);
      writer_->put(trace::Problem{problem::kUnfollowedProcesses, 1,
                                  fmt::format("all that `{}` started", remote->launcher)});
    }
  }

  void work(int also) {
    const bool takes_all = !writer_->is_behind();
    const bool flushed = collector_->work(also);
    if (flushed && takes_all) note_flush();
    const bool turns_over = flight_ && flight_->wants_new_segment() && !writer_->is_behind();
    if (turns_over) start_segment();
    if (spool_ && (flushed || turns_over)) spool_->keep_up(writer_->extent().segment);
    note_bursts();
    if (flight_) flight_->attend();
    snapshots_->attend();
  }

  void note_flush() {
    if (flight_) flight_->note_flush();
    snapshots_->note_flush();
  }

  void note_bursts() {
    if (flight_ && flight_->note_ended_segments()) collector_->prepare_for_segment();
  }

  void start_segment() {
    collector_->flush();
    note_flush();
    const trace::Nanos time = host_time();
    collector_->prepare_for_segment();
    flight_->start_segment(time);
  }

  // Writes all that there is, saves the snapshots that wait and evicts what is due. No thread of
  // theirs is left running.
  void catch_up() {
    writer_->flush();
    writer_->set_behind(false);
    note_bursts();
    collector_->flush();
    note_flush();
    writer_->flush();
    snapshots_->catch_up();
    if (flight_) flight_->catch_up();
  }

  void close() {
    if (flight_) catch_up();  // Readers take it that no file of a closed recording is deleted.
    collector_->close();
    snapshots_->catch_up();
  }

  void snapshot_if_crashed() {
    const int status = *program_.ending();
    if (!flight_ || options_.most_snapshots == 0 || !WIFSIGNALED(status)) return;
    // It is the last, and the one that matters most, so the limit doesn't hold for it.
    if (const int signal = WTERMSIG(status); is_crash(signal)) {
      snapshots_->request({.reason = fmt::format("crash: {}", strsignal(signal))});
    }
  }

  // Returns whether the recording goes on in the background.
  bool collect(pid_t pid) {
    const auto work_and_attend = [this] {
      work(program_.descriptor());
      program_.attend();
    };
    while (!program_.ending()) work_and_attend();
    const trace::Nanos end = host_time();
    collector_->process_ended(pid);
    const auto deadline = Clock::now() + kGraceForDescendants;
    while (program_.has_descendants() && Clock::now() < deadline) work_and_attend();

    writer_->put(outcome_of(program_, end));
    snapshot_if_crashed();

    program_.step_back();  // From here on storage is waited for, and the user may not want to.
    if (program_.has_descendants() && go_on_in_background()) return true;
    close();
    return false;
  }

  // The user gets their prompt back as they would without Weft, and no event is lost for it.
  bool go_on_in_background() {
    catch_up();
    if (spool_) spool_->catch_up();
    collector_->prepare_to_fork();
    const pid_t pid = fork();
    if (pid == 0) collect_in_background();
    if (pid > 0) collector_->leave_to_fork();
    return pid > 0;
  }

  [[noreturn]] void collect_in_background() {
    setsid();
    point_at_dev_null(STDERR_FILENO);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    sigprocmask(SIG_BLOCK, &stop, nullptr);
    const timespec at_once{};
    try {
      for (auto last_seen = Clock::now(); Clock::now() - last_seen < kGraceForLateCallers &&
                                          sigtimedwait(&stop, nullptr, &at_once) < 0;) {
        work(-1);
        if (Clock::now() - last_seen > 100ms && collector_->processes_running() > 0) {
          last_seen = Clock::now();
        }
      }
      close();
    } catch (const std::exception&) {
      flight_.reset();
      collector_.reset();  // Nobody is there to tell, and the trace shows as incomplete.
    }
    if (spool_) spool_->finish();
    _exit(0);
  }

  // Returns what the summary is to be of, or nothing if that has gone.
  std::filesystem::path settle_trace() {
    if (const std::string failure = spool_ ? spool_->finish() : ""; !failure.empty()) {
      options_.notify(fmt::format("{}; the whole trace stays in '{}'", failure, written_.string()));
      return written_;
    }
    const std::filesystem::path file = folder_.path() / written_.filename();
    if (access(file.c_str(), F_OK) != 0) {
      options_.notify(
          fmt::format("'{}' was removed or renamed during the run", folder_.path().string()));
      return {};
    }
    // A rank speaks for itself, since the others may not have finished.
    return prefixes_.of_rank.empty() || options_.output.empty() ? folder_.path() : file;
  }

  const RecordOptions& options_;
  Program program_;
  FilePrefixes prefixes_;
  OutputFolder folder_;
  trace::Recording recording_;
  std::optional<trace::Writer> writer_;
  std::filesystem::path written_;
  std::optional<Spool> spool_;
  std::optional<Collector> collector_;
  std::optional<FlightRecorder> flight_;
  std::optional<Snapshots> snapshots_;
};

}  // namespace

Recorded record(const RecordOptions& options) { return Run(options).record(); }

}  // namespace weft::collector
