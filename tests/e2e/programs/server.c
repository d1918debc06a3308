/* server STEP...: does each of these steps in turn, all inside the range "serving".
 *   requests COUNT   each a range with two inside it
 *   threads COUNT    each with a request, and a started range with a name of its own
 *   children COUNT   each with a request
 *   slow MILLISECONDS, snapshot REASON, wait, forever, crash, crashing_child */
#include "testing.h"

#include <sys/resource.h>

static void requests(long count) {
  for (; count > 0; --count) {
    WEFT_BEGIN("request");
    ranges("step", 2);
    WEFT_END();
  }
}

static void* serve_one(void* name) {
  requests(1);
  WEFT_START_NAMED((const char*)name);
  return NULL;
}

static void threads(long count) {
  for (long number = 0; number < count; ++number) {
    char name[32];
    snprintf(name, sizeof name, "session %ld", number);
    run_thread(serve_one, name);
    WEFT_STOP_NAMED(name);
  }
}

static void child(int crashes) {
  const pid_t pid = fork();
  if (pid == 0) {
    requests(1);
    if (crashes) abort();
    _exit(0);
  }
  CHECK(waitpid(pid, NULL, 0) == pid);
}

int main(int argc, char** argv) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  WEFT_BEGIN("serving");
  for (int i = 1; i < argc; ++i) {
    const char* step = argv[i];
    if (is(step, "requests")) requests(atol(argv[++i]));
    if (is(step, "threads")) threads(atol(argv[++i]));
    for (long left = is(step, "children") ? atol(argv[++i]) : 0; left > 0; --left) child(0);
    if (is(step, "slow")) {
      WEFT_BEGIN("slow");
      usleep(1000 * atoi(argv[++i]));
      WEFT_END();
    }
    if (is(step, "snapshot")) weft_snapshot(argv[++i]);
    if (is(step, "wait")) wait_for_test();
    while (is(step, "forever")) requests(1);
    if (is(step, "crash")) abort();
    if (is(step, "crashing_child")) child(1);
  }
  WEFT_END();
  return 0;
}
