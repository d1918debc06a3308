#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "collector/steering.hpp"
#include "wire/arena.hpp"
#include "wire/handshake.hpp"

namespace weft::collector {

// The collector's hand on each process's switches: windows, --paused and `weft ctl`. Windows have a
// thread of their own, since a drain can take longer than an edge may be late.
class Switchboard {
 public:
  Switchboard(const Steering& steering, bool use_cycle_counter);
  Switchboard(const Switchboard&) = delete;
  Switchboard& operator=(const Switchboard&) = delete;
  ~Switchboard() { rest(); }

  // Windows count from the first call. Call again after rest() to go on.
  void run();
  // Leaves no thread running.
  void rest();

  // For a new process. If it turns out not to record, its pause counts from now.
  void meet(pid_t pid);
  // For an arena that its process has not seen yet. It must last until detach().
  void attach(pid_t pid, wire::Header& header, const wire::Hello& hello);
  void detach(pid_t pid);
  // For a process that has ended, and is not about to go on after an exec.
  void forget(pid_t pid);

  void set_paused(bool is_paused);
  // Whether every device adapter has acted on the last of those.
  [[nodiscard]] bool is_heeded() const;

  struct Pause {
    pid_t pid;
    uint64_t start;  // in ticks
    uint64_t end;
  };
  // Those that the collector has ended since the last call.
  std::vector<Pause> take_pauses();

  struct Status {
    size_t processes = 0;
    size_t recording = 0;
    std::string_view state;
  };
  [[nodiscard]] Status status() const;

 private:
  struct Process {
    wire::Control* control = nullptr;
    uint64_t unattached_since = 0;
    uint32_t must_heed = 0;
    std::optional<Schedule> schedule;  // If the windows go by each process's CPU time.
  };

  [[nodiscard]] uint64_t now() const;
  void note_pause(pid_t pid, std::optional<uint64_t> start, uint64_t end);
  void follow(pid_t pid, const Process& process, const Schedule::State& state);
  std::chrono::nanoseconds follow_windows();

  std::vector<Window> windows_;
  bool is_by_process_;
  bool use_cycle_counter_;
  bool is_paused_;
  uint32_t orders_ = 0;

  mutable std::mutex mutex_;
  std::optional<Schedule> shared_schedule_;
  std::chrono::steady_clock::time_point loaded_by_;
  std::map<pid_t, Process> processes_;
  std::vector<Pause> pauses_;
  bool is_resting_ = true;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace weft::collector
