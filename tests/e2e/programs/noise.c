/* noise COUNT: between two waits for the test, ranges whose names don't compress, 4 kB each. */
#include "testing.h"

int main(int argc, char** argv) {
  CHECK(argc == 2);
  char name[4000] = "";
  uint64_t state = 1;
  wait_for_test();
  for (long left = atol(argv[1]); left > 0; --left) {
    for (size_t i = 0; i + 1 < sizeof name; ++i) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      name[i] = (char)('!' + (state >> 58));
    }
    ranges(name, 1);
  }
  wait_for_test();
  return 0;
}
