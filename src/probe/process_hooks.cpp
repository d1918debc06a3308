// The calls by which a process starts a program or ends at once. Each does Weft's part, and then
// calls the definition that it hides. Any but system() and popen() can be called in a signal
// handler or in the child of a vfork.
#include <alloca.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
#include <cstdarg>
#include <cstdio>

#include "base/problem_kinds.hpp"
#include "probe/child_environment.hpp"
#include "probe/connection.hpp"
#include "probe/hidden.hpp"
#include "probe/observer.hpp"
#include "probe/runtimes.hpp"
#include "wire/executable.hpp"

namespace weft::probe {
namespace {

using Words = char* const*;
using wire::Obstacle;

using Exec = int(const char*, Words, Words);
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                  Words, Words);
constinit Hidden<Exec> next_execve("execve");
constinit Hidden<Exec> next_execvpe("execvpe");
constinit Hidden<int(int, Words, Words)> next_fexecve("fexecve");
constinit Hidden<Spawn> next_posix_spawn("posix_spawn");
constinit Hidden<Spawn> next_posix_spawnp("posix_spawnp");
constinit Hidden<int(const char*)> next_system("system");
constinit Hidden<FILE*(const char*, const char*)> next_popen("popen");
constinit Hidden<void(int)> next_exit("_exit");

// dlsym takes locks, so it is done with before the program has threads or handlers.
[[gnu::constructor]] void find_hidden_functions() {
  [](auto&... hidden) { (hidden.get(), ...); }(next_execve, next_execvpe, next_fexecve,
                                               next_posix_spawn, next_posix_spawnp, next_exit);
}

constexpr Obstacle kOutOfSight{" can't read Weft's libraries, as that user or under that root",
                               true};
constexpr Obstacle kOutOfReach{" is in another network namespace than the collector", false};

struct Program {
  const char* file;
  bool is_on_path = false;
  const char* name = file;
};

// Null if there is no such program.
const char* path_of(const Program& program, wire::ShortText& found) {
  const char* path = program.is_on_path ? wire::find_on_path(program.file, found) : program.file;
  struct stat file{};
  return wire::is_runnable(path, file) ? path : nullptr;
}

// Never inlined, so that its buffer is off the stack again when the program starts.
[[gnu::noinline]] const Obstacle* obstacle_for(const Program& program) {
  const Undisturbed undisturbed;
  wire::ShortText found;
  const char* path = path_of(program, found);
  if (path == nullptr) return nullptr;
  if (!probe_is_readable()) return &kOutOfSight;
  if (const Obstacle* obstacle = wire::obstacle_in(path)) return obstacle;
  return ring_doorbell() ? nullptr : &kOutOfReach;
}

[[gnu::noinline]] void count_unfollowed(const Program& program, const Obstacle* obstacle) {
  if (obstacle == nullptr) return;
  const char* slash = std::strrchr(program.name, '/');
  wire::ShortText detail;
  report_problem(
      problem::kUnfollowedProcesses, 1,
      wire::join(detail, {slash != nullptr ? slash + 1 : program.name, obstacle->reason}));
}

// Calls `start` with the environment that the program is to get, and with what will keep it from
// being followed, if anything.
template <class Start>
int start_program(const Program& program, Words given, Start start) {
  const ChildEnvironment environment(given);
  if (program.file == nullptr || connection() == nullptr || environment.names_another_collector()) {
    return start(given, nullptr);
  }
  const Obstacle* obstacle = obstacle_for(program);
  void* memory = alloca(environment.bytes_needed());
  // A static program gets the variables all the same, so that its own children can be followed.
  const bool is_upset = obstacle != nullptr && obstacle->upsets_loader;
  return start(is_upset ? environment.without_probe(memory) : environment.with_weft(memory),
               obstacle);
}

bool finish_tools() {
  const Observer* observer = the_observer;
  return observer != nullptr && observer->finish();
}

// That can't be undone, so it is only for an exec that looks sure to succeed.
[[gnu::noinline]] bool finish_tools_before(const Program& program) {
  wire::ShortText found;
  return is_observed() && program.file != nullptr && path_of(program, found) != nullptr &&
         finish_tools();
}

template <class Call>
int exec(const Program& program, Words given, Call call) {
  return start_program(program, given, [&](Words environment, const Obstacle* obstacle) {
    // A shell tries folder after folder, and those misses need no flush.
    if (program.is_on_path || access(program.file, F_OK) == 0) give_last_chance();
    const bool has_finished_tools = finish_tools_before(program);
    count_unfollowed(program, obstacle);
    const int result = call(environment);
    if (has_finished_tools) {
      report_problem(problem::kToolFailures, 1, "they were ended for an exec, which then failed");
    }
    return result;
  });
}

int exec_file(const Program& program, Words arguments, Words given) {
  return exec(program, given, [&](Words environment) {
    return (program.is_on_path ? next_execvpe : next_execve)
        .get()(program.file, arguments, environment);
  });
}

// For a program that is named by a descriptor, or relative to one.
template <class Call>
int exec_at(int fd, const char* path, Words arguments, Words given, Call call) {
  if (*path == '/' || fd == AT_FDCWD) return exec({path}, given, call);
  std::array<char, 16> number{};
  std::to_chars(number.begin(), number.end(), fd);
  wire::ShortText file;
  wire::join(file, {"/proc/self/fd/", number.data(), *path != '\0' ? "/" : "", path});
  const bool has_name = arguments != nullptr && arguments[0] != nullptr;
  return exec({.file = file.data(), .name = has_name ? arguments[0] : file.data()}, given, call);
}

enum class EnvironmentFollows : bool { kNo, kYes };

int exec_list(const Program& program, const char* first, va_list rest, EnvironmentFollows follows) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 0;
  for (const char* word = first; word != nullptr; word = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t i = 1; i <= count; ++i) arguments[i] = va_arg(rest, char*);
  return exec_file(program, arguments,
                   follows == EnvironmentFollows::kYes ? va_arg(rest, Words) : environ);
}

int spawn(pid_t* pid, const Program& program, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, Words arguments, Words given) {
  return start_program(program, given, [&](Words environment, const Obstacle* obstacle) {
    const int error = (program.is_on_path ? next_posix_spawnp : next_posix_spawn)
                          .get()(pid, program.file, actions, attributes, arguments, environment);
    if (error == 0) count_unfollowed(program, obstacle);
    return error;
  });
}

void prepare_for_shell() {
  const KeepErrno keep_errno;
  if (connection() != nullptr && probe_is_readable()) restore_own_environment();
}

}  // namespace

extern "C" {

WEFT_EXPORT int execve(const char* path, Words arguments, Words environment) noexcept {
  return exec_file({path}, arguments, environment);
}

WEFT_EXPORT int execv(const char* path, Words arguments) noexcept {
  return exec_file({path}, arguments, environ);
}

WEFT_EXPORT int execvpe(const char* file, Words arguments, Words environment) noexcept {
  return exec_file({.file = file, .is_on_path = true}, arguments, environment);
}

WEFT_EXPORT int execvp(const char* file, Words arguments) noexcept {
  return exec_file({.file = file, .is_on_path = true}, arguments, environ);
}

WEFT_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list({path}, first, rest, EnvironmentFollows::kNo);
  va_end(rest);
  return result;
}

WEFT_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list({path}, first, rest, EnvironmentFollows::kYes);
  va_end(rest);
  return result;
}

WEFT_EXPORT int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      exec_list({.file = file, .is_on_path = true}, first, rest, EnvironmentFollows::kNo);
  va_end(rest);
  return result;
}

WEFT_EXPORT int fexecve(int fd, Words arguments, Words given) noexcept {
  return exec_at(fd, "", arguments, given,
                 [&](Words environment) { return next_fexecve.get()(fd, arguments, environment); });
}

// A system call, since libc has had this function only since 2.34.
WEFT_EXPORT int execveat(int fd, const char* path, Words arguments, Words given,
                         int flags) noexcept {
  return exec_at(fd, path, arguments, given, [&](Words environment) {
    return static_cast<int>(syscall(SYS_execveat, fd, path, arguments, environment, flags));
  });
}

WEFT_EXPORT int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* attributes, Words arguments,
                            Words environment) {
  return spawn(pid, {path}, actions, attributes, arguments, environment);
}

WEFT_EXPORT int posix_spawnp(pid_t* pid, const char* file,
                             const posix_spawn_file_actions_t* actions,
                             const posix_spawnattr_t* attributes, Words arguments,
                             Words environment) {
  return spawn(pid, {.file = file, .is_on_path = true}, actions, attributes, arguments,
               environment);
}

WEFT_EXPORT int system(const char* command) {
  prepare_for_shell();
  return next_system.get()(command);
}

WEFT_EXPORT FILE* popen(const char* command, const char* mode) {
  prepare_for_shell();
  return next_popen.get()(command, mode);
}

WEFT_EXPORT void _exit(int status) {
  give_last_chance();
  finish_tools();
  next_exit.get()(status);
  __builtin_unreachable();
}

WEFT_EXPORT void _Exit(int status) noexcept { _exit(status); }

}  // extern "C"

}  // namespace weft::probe
