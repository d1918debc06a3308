/* launch CALL PATH A B: clears its environment, and runs "PATH A B" through that call of libc. */
#include "testing.h"

#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>

int execveat(int, const char*, char* const*, char* const*, int) __attribute__((weak));

static void execute(const char* call, char** words, const char* name) {
  char* none[] = {NULL};
  char* path = words[0];
  if (is(call, "execve") || is(call, "vfork")) execve(path, words, none);
  if (is(call, "execv")) execv(path, words);
  if (is(call, "execvp")) execvp(name, words);
  if (is(call, "execvpe")) execvpe(name, words, none);
  if (is(call, "execl")) execl(path, path, words[1], words[2], NULL);
  if (is(call, "execlp")) execlp(name, path, words[1], words[2], NULL);
  if (is(call, "execle")) execle(path, path, words[1], words[2], NULL, none);
  if (is(call, "fexecve")) fexecve(open(path, O_RDONLY), words, none);
  if (is(call, "execveat")) execveat(open(getenv("PATH"), O_PATH), name, words, none, 0);
  _exit(98);
}

int main(int argc, char** argv) {
  CHECK(argc == 5);
  const char* call = argv[1];
  char** words = argv + 2;
  const char* name = strrchr(words[0], '/') + 1;
  char line[4096];
  snprintf(line, sizeof line, "'%s' %s %s", words[0], words[1], words[2]);
  clearenv();
  setenv("PATH", dirname(strdup(words[0])), 1);
  CHECK(execv("/no/such/file", words) < 0 && errno == ENOENT);
  CHECK(execvp("no such file", words) < 0 && errno == ENOENT);

  pid_t child;
  if (is(call, "system")) return system(line) != 0;
  if (is(call, "popen")) return pclose(popen(line, "r")) != 0;
  if (is(call, "posix_spawn")) {
    CHECK(posix_spawn(&child, words[0], NULL, NULL, words, NULL) == 0);
  } else if (is(call, "posix_spawnp")) {
    CHECK(posix_spawnp(&child, name, NULL, NULL, words, environ) == 0);
  } else if (!is(call, "vfork") || (child = vfork()) == 0) {
    execute(call, words, name);
  }
  wait_for_success(child);
  return 0;
}
