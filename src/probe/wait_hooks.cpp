// Only its parent learns how a process ended. A worker that crashes in a server that goes on is
// worth a snapshot, so the probe looks at what the program's own waits find.
#include <sys/resource.h>
#include <sys/wait.h>

#include <charconv>

#include "base/crash.hpp"
#include "probe/hidden.hpp"
#include "probe/probe.hpp"
#include "wire/text.hpp"

namespace weft::probe {
namespace {

constinit Hidden<pid_t(pid_t, int*, int, rusage*)> next_wait4("wait4");
constinit Hidden<pid_t(pid_t, int*, int)> next_waitpid("waitpid");
constinit Hidden<int(idtype_t, id_t, siginfo_t*, int)> next_waitid("waitid");

// dlsym takes locks, and programs wait in signal handlers.
[[gnu::constructor]] void find_hidden_waits() {
  [](auto&... hidden) { (hidden.get(), ...); }(next_wait4, next_waitpid, next_waitid);
}

[[gnu::noinline]] void note_death(pid_t child, int signal) {
  if (!is_crash(signal)) return;
  std::array<char, 16> number{};
  std::to_chars(number.begin(), number.end(), child);
  wire::ShortText reason;
  ask_for_snapshot(wire::join(reason, {"crash of ", number.data()}), true);
}

template <class Wait>
pid_t wait_and_look(int* status, Wait wait) {
  int own = 0;
  if (status == nullptr) status = &own;
  const pid_t child = wait(status);
  if (child > 0 && WIFSIGNALED(*status)) note_death(child, WTERMSIG(*status));
  return child;
}

}  // namespace

extern "C" {

WEFT_EXPORT pid_t waitpid(pid_t pid, int* status, int options) {
  return wait_and_look(status, [&](int* into) { return next_waitpid.get()(pid, into, options); });
}

WEFT_EXPORT pid_t wait(int* status) { return waitpid(-1, status, 0); }

WEFT_EXPORT pid_t wait4(pid_t pid, int* status, int options, rusage* usage) noexcept {
  return wait_and_look(status,
                       [&](int* into) { return next_wait4.get()(pid, into, options, usage); });
}

WEFT_EXPORT pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return wait4(-1, status, options, usage);
}

WEFT_EXPORT int waitid(idtype_t type, id_t id, siginfo_t* info, int options) {
  const int result = next_waitid.get()(type, id, info, options);
  if (result == 0 && info != nullptr && (options & WNOWAIT) == 0 && info->si_pid != 0 &&
      (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)) {
    note_death(info->si_pid, info->si_status);
  }
  return result;
}

}  // extern "C"

}  // namespace weft::probe
