/* forks HOW COUNT: makes that many children in that way, inside an open range. */
#include "testing.h"

#include <sched.h>
#include <sys/syscall.h>

static const char* how;
static int stop_spinning;

static void* spin(void* unused) {
  while (!__atomic_load_n(&stop_spinning, __ATOMIC_RELAXED)) ranges("spin", 1);
  return unused;
}

static void be_child(void) {
  ranges("child", 2);
  _exit(0);
}

static void* make_child(void* unused) {
  if (is(how, "vfork")) {
    const pid_t child = vfork();
    if (child == 0) be_child();
    wait_for_success(child);
    return unused;
  }
  const pid_t child = is(how, "clone") ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
  if (child != 0) {
    if (!is(how, "at_once")) wait_for_success(child);
    return unused;
  }
  WEFT_END(); /* of the parent's range */
  if (is(how, "at_once")) usleep(300000);
  if (is(how, "daemon")) {
    const int input = dup(STDIN_FILENO);
    CHECK(daemon(0, 0) == 0);
    CHECK(read(input, &(char){0}, 1) == 1);
  }
  be_child();
  return unused;
}

int main(int argc, char** argv) {
  CHECK(argc == 3);
  how = argv[1];
  if (is(how, "vfork_first")) {
    how = "vfork";
    make_child(NULL);
  }
  if (is(how, "network_namespace")) CHECK(unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0);
  const pthread_t spinner = is(how, "threaded") ? start_thread(spin, NULL) : 0;
  ranges("before", 1);
  WEFT_BEGIN("around");
  for (int i = 0; i < atoi(argv[2]); ++i) make_child(NULL);
  while (wait(NULL) > 0) {
  }
  WEFT_END();
  __atomic_store_n(&stop_spinning, 1, __ATOMIC_RELAXED);
  if (spinner) pthread_join(spinner, NULL);
  return 0;
}
