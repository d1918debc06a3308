/* threads in_turn|at_once COUNT: each thread records three ranges. */
#include "testing.h"

static pthread_barrier_t all_started;

static void* work(void* at_once) {
  WEFT_BEGIN("thread");
  if (at_once) pthread_barrier_wait(&all_started);
  ranges("work", 2);
  WEFT_END();
  return NULL;
}

int main(int argc, char** argv) {
  CHECK(argc == 3);
  const int count = atoi(argv[2]);
  if (is(argv[1], "in_turn")) {
    for (int i = 0; i < count; ++i) run_thread(work, NULL);
    return 0;
  }
  pthread_t* threads = calloc(count, sizeof *threads);
  pthread_barrier_init(&all_started, NULL, count);
  for (int i = 0; i < count; ++i) threads[i] = start_thread(work, threads);
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
  free(threads);
  return 0;
}
