// Four threads that stay inside their ranges, on two lanes, until they are killed.
#include "testing.h"

#include <weft/weft.hpp>

int main() {
  WEFT_SCOPE("main");
  for (int i = 0; i < 3; ++i) {
    start_thread(
        [](void*) -> void* {
          WEFT_SCOPE("worker");
          WEFT_SCOPE("wait for input");
          while (true) pause();
        },
        nullptr);
  }
  WEFT_BEGIN("step");
  ranges("finished", 2);
  WEFT_SCOPE("join");
  wait_for_test();
}
