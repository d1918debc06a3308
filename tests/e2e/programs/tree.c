/* tree DEPTH BRANCHES THREADS: each thread nests "node" that deep inside one "root". */
#include "testing.h"

static int depth;
static int branches;

static void* grow(void* unused) {
  WEFT_BEGIN("root");
  for (int branch = 0; branch < branches; ++branch) {
    for (int i = 0; i < depth; ++i) WEFT_BEGIN("node");
    ranges("leaf", 1);
    for (int i = 0; i < depth; ++i) WEFT_END();
  }
  WEFT_END();
  return unused;
}

int main(int argc, char** argv) {
  CHECK(argc == 4);
  depth = atoi(argv[1]);
  branches = atoi(argv[2]);
  pthread_t threads[16];
  for (int i = 0; i < atoi(argv[3]); ++i) threads[i] = start_thread(grow, NULL);
  for (int i = 0; i < atoi(argv[3]); ++i) pthread_join(threads[i], NULL);
  return 0;
}
