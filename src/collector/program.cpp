#include "collector/program.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "collector/proc_files.hpp"

namespace weft::collector {
namespace {

// All but the signals of a fault in this process itself.
sigset_t signals_for_the_program() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&signals, own);
  return signals;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Lets a signal that is blocked take its default effect.
void suffer(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

bool is_stop(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

// A stop and a continue cancel each other where they are pending, and so in the witness. Passing on
// the earlier one would then undo the later.
bool is_overtaken(int signal) {
  sigset_t pending;
  sigpending(&pending);
  const auto is_pending = [&](int other) { return sigismember(&pending, other) == 1; };
  if (signal == SIGCONT) return is_pending(SIGTSTP) || is_pending(SIGTTIN) || is_pending(SIGTTOU);
  return is_stop(signal) && is_pending(SIGCONT);
}

std::string explain(const std::string& command, int cause) {
  if (cause != ENOENT) return errno_text(cause);
  if (access(command.c_str(), F_OK) != 0) return "command not found";
  return command.find('/') == std::string::npos
             ? fmt::format("command not found; for the file here, write ./{}", command)
             : "the interpreter that it names is missing";
}

}  // namespace

ExecError::ExecError(const std::string& command, int cause)
    : Error("cannot run '{}': {}", command, explain(command, cause)),
      status(cause == ENOENT ? 127 : 126) {}

Program::Program() {
  const sigset_t signals = signals_for_the_program();
  sigprocmask(SIG_BLOCK, &signals, &original_mask_);
  // An ignored SIGCHLD would have the kernel throw the exit status away.
  const struct sigaction by_default{};
  sigaction(SIGCHLD, &by_default, &original_child_action_);
  witness_.emplace();
  signals_ = Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) throw Error("cannot watch for signals: {}", errno_text());
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

// What is left, the summary, can be interrupted. Failed writes stay errors, and don't become
// signals.
void Program::step_back() {
  for (signalfd_siginfo late{}; read(signals_.get(), &late, sizeof late) > 0;) {
  }
  for (const int from_writes : {SIGPIPE, SIGXFSZ, SIGTTOU}) sigaddset(&original_mask_, from_writes);
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

pid_t Program::start(const std::vector<std::string>& command,
                     const std::vector<std::string>& environment) {
  const std::vector<char*> arguments = c_strings(command);
  const std::vector<char*> settings = c_strings(environment);
  // posix_spawn can't make a signal ignored, nor run a script that has no #! line.
  volatile int cause = 0;
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) {
    sigaction(SIGCHLD, &original_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
    execvpe(arguments[0], arguments.data(), settings.data());
    cause = errno;
    _exit(127);
  }
  if (pid < 0) throw Error("cannot start a process: {}", errno_text());
  if (cause != 0) {
    waitpid(pid, nullptr, 0);
    throw ExecError(command[0], cause);
  }
  drop_inherited_descriptors();
  return pid_ = pid;
}

void Program::attend() {
  for (signalfd_siginfo got{}; read(signals_.get(), &got, sizeof got) == sizeof got;) {
    const auto signal = static_cast<int>(got.ssi_signo);
    if (signal == SIGCHLD) {
      reap();
    } else if (got.ssi_pid != static_cast<uint32_t>(getpid())) {  // not from a write of its own
      pass_on(signal, got.ssi_int, got.ssi_code == SI_QUEUE);
    }
    follow_stop();
  }
}

void Program::wait() {
  for (pollfd signals{descriptor(), POLLIN}; !ending_; attend()) poll(&signals, 1, -1);
}

void Program::pass_on(int signal, int value, bool was_queued) {
  if (is_stop(signal)) stop_asked_ = signal;
  if (signal == SIGCONT) stop_asked_ = 0;
  if (ending_ || (witness_->also_got(signal) && getpgid(pid_) == getpgrp())) return;
  if (is_overtaken(signal)) return;
  if (was_queued) {
    sigqueue(pid_, signal, {.sival_int = value});
  } else {
    kill(pid_, signal);
  }
}

void Program::reap() {
  while (true) {
    int status = 0;
    rusage used{};
    const pid_t pid = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &used);
    has_descendants_ = pid >= 0;
    if (pid <= 0) return;
    const bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
    if (has_ended) {
      timeradd(&usage_.ru_utime, &used.ru_utime, &usage_.ru_utime);
      timeradd(&usage_.ru_stime, &used.ru_stime, &usage_.ru_stime);
      usage_.ru_maxrss = std::max(usage_.ru_maxrss, used.ru_maxrss);
    }
    if (pid != pid_) continue;
    is_stopped_ = WIFSTOPPED(status);
    if (has_ended) ending_ = status;
  }
}

// The shell watches this process, so it stops on Ctrl-Z if, and only after, the program does.
void Program::follow_stop() {
  if (stop_asked_ == 0 || !is_stopped_) return;
  is_stopped_ = false;
  suffer(std::exchange(stop_asked_, 0));
}

void end_like(int wait_status) {
  if (WIFEXITED(wait_status)) _exit(WEXITSTATUS(wait_status));
  prctl(PR_SET_DUMPABLE, 0);  // A second core file would overwrite the program's.
  suffer(WTERMSIG(wait_status));
  _exit(128 + WTERMSIG(wait_status));
}

}  // namespace weft::collector
