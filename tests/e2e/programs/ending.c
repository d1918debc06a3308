/* ending HOW: records 100,000 ranges inside one that stays open, and then ends in that way. */
#include "testing.h"

#include <sys/resource.h>

static pthread_barrier_t recorded;

static void* record(void* unused) {
  WEFT_BEGIN("open");
  ranges("finished", 100000);
  return unused;
}

static void* record_and_hang(void* unused) {
  record(NULL);
  pthread_barrier_wait(&recorded);
  for (;;) pause();
  return unused;
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  const char* how = argv[1];
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  if (is(how, "thread_running")) {
    pthread_barrier_init(&recorded, NULL, 2);
    start_thread(record_and_hang, NULL);
    pthread_barrier_wait(&recorded);
    return 0;
  }
  if (is(how, "pthread_exit")) {
    start_thread(record, NULL);
    pthread_exit(NULL);
  }
  record(NULL);
  if (is(how, "kill")) raise(SIGKILL);
  if (is(how, "fault")) *(volatile int*)NULL = 0;
  if (is(how, "abort")) abort();
  if (is(how, "_exit")) _exit(3);
  if (is(how, "_Exit")) _Exit(4);
  if (is(how, "exec")) execlp("true", "true", NULL);
  if (is(how, "hang")) wait_for_test();
  return 0;
}
