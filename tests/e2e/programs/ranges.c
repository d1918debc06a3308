/* ranges [NAME COUNT | wait]...: records ranges, and waits for the test where told to. */
#include "testing.h"

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (is(argv[i], "wait")) {
      wait_for_test();
    } else {
      ranges(argv[i], atol(argv[i + 1]));
      ++i;
    }
  }
  return 0;
}
