#include "collector/signal_witness.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "collector/proc_files.hpp"

namespace weft::collector {
namespace {

[[noreturn]] void bear_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");  // so that `pkill weft` isn't taken for a group's signal
  drop_inherited_descriptors();
  close(STDERR_FILENO);
  for (int signal = 0; recv(socket, &signal, sizeof signal, 0) == sizeof signal;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, signal);
    const timespec patience{.tv_nsec = 20'000'000};  // Schedulers signal processes one by one.
    const bool got = sigtimedwait(&asked, nullptr, &patience) == signal;
    send(socket, &got, sizeof got, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalWitness::SignalWitness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = Fd(ends[0]);
  const Fd other_end(ends[1]);
  // A fork with no exit signal, which keeps it out of the waits for the program's processes.
  pid_ = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr));
  if (pid_ == 0) {
    socket_ = Fd();
    bear_witness(other_end.get());
  }
  const timeval patience{.tv_sec = 1};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

SignalWitness::~SignalWitness() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, __WCLONE);
}

bool SignalWitness::also_got(int signal) const {
  bool got = false;
  return send(socket_.get(), &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
         recv(socket_.get(), &got, sizeof got, 0) > 0 && got;
}

}  // namespace weft::collector
