// last_chance HOW: acts as an adapter that holds a record back, and then ends in that way.
#include "testing.h"

#include "probe/runtimes.hpp"

int main(int /*argc*/, char** argv) {
  weft::probe::set_last_chance(weft::probe::Runtime::kCuda, [] { WEFT_MARK("flushed"); });
  execl("/no/such/file", "file", nullptr);
  if (is(argv[1], "_exit")) _exit(0);
  if (is(argv[1], "_Exit")) _Exit(0);
  execlp("true", "true", nullptr);
}
