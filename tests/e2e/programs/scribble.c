/* scribble SEED: writes random bytes over its shared memory, between ranges. */
#include "testing.h"

static void scribble(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  char line[512];
  int found = 0;
  while (fgets(line, sizeof line, maps)) {
    unsigned long start, end;
    if (!strstr(line, "memfd:weft") || !strstr(line, " rw")) continue;
    CHECK(sscanf(line, "%lx-%lx", &start, &end) == 2);
    found = 1;
    /* Half go to the starts of chunks, where the lengths and links are. */
    for (int i = 0; i < 400; ++i) {
      const size_t anywhere = random() % (end - start);
      const size_t at = i % 2 ? anywhere : anywhere / 16384 * 16384 + random() % 256;
      ((volatile char*)start)[at] = random() % 2 ? random() : random() % 4;
    }
  }
  CHECK(found);
  fclose(maps);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  srandom(atoi(argv[1]));
  for (int round = 0; round < 10; ++round) {
    ranges("scribbler", 20000);
    scribble();
    usleep(10000);
  }
  return 0;
}
