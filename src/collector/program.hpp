#pragma once

#include <sys/resource.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "collector/signal_witness.hpp"

namespace weft::collector {

// The command could not be started. As in a shell, the status is 127 if it wasn't found, else 126.
class ExecError : public Error {
 public:
  ExecError(const std::string& command, int cause);
  int status;
};

// The command that is being traced, as a child of this process. While one of these exists, signals
// to this process have the effect that they would have had on the command itself.
class Program {
 public:
  // Make it before opening any file, and before starting any thread.
  Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { step_back(); }

  // The command starts with the signal mask and dispositions that this process was given.
  pid_t start(const std::vector<std::string>& command, const std::vector<std::string>& environment);

  // Readable when there is something for attend() to do.
  [[nodiscard]] int descriptor() const { return signals_.get(); }
  // Passes signals on, and reaps the command and its orphans.
  void attend();
  // Does nothing but attend until the command has ended.
  void wait();

  // Once the command has ended, signals are this process's own again.
  void step_back();

  // The command's wait status, once it has ended.
  [[nodiscard]] std::optional<int> ending() const { return ending_; }
  // Of the command and of those of its descendants that have ended. The peak is the largest one's.
  [[nodiscard]] const rusage& usage() const { return usage_; }
  // Whether anything that the command started is still running.
  [[nodiscard]] bool has_descendants() const { return has_descendants_; }

 private:
  void pass_on(int signal, int value, bool was_queued);
  void reap();
  void follow_stop();

  sigset_t original_mask_{};
  struct sigaction original_child_action_{};
  std::optional<SignalWitness> witness_;
  Fd signals_;
  pid_t pid_ = 0;
  std::optional<int> ending_;
  rusage usage_{};
  bool has_descendants_ = true;
  int stop_asked_ = 0;
  bool is_stopped_ = false;
};

// Ends this process as the command ended: by the same signal, or with the same status.
[[noreturn]] void end_like(int wait_status);

}  // namespace weft::collector
