/* launch_plainly COMMAND...: runs it as a child, and changes nothing. */
#include "testing.h"

int main(int argc, char** argv) {
  CHECK(argc > 1);
  const pid_t child = fork();
  if (child == 0) _exit(execv(argv[1], argv + 1));
  wait_for_success(child);
  return 0;
}
