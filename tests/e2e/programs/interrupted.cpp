// interrupted HOW: records ranges while a fast timer's handler records its own, or jumps out.
// Prints how many scopes it began, how many it saw to their end, and how many signals came.
#include "testing.h"

#include <sys/time.h>

#include <csetjmp>
#include <weft/weft.hpp>

sigjmp_buf landing;
bool jumps;
volatile long begun, ended, signals;

void handle(int /*signal*/) {
  signals = signals + 1;
  if (jumps) siglongjmp(landing, 1);
  WEFT_SCOPE("handler");
}

void set_timer(long micros) {
  const itimerval once{{0, 0}, {0, micros}};
  setitimer(ITIMER_REAL, &once, nullptr);
}

[[gnu::noinline]] void work() {
  begun = begun + 1;
  {
    WEFT_SCOPE("work");
  }
  ended = ended + 1;
}

int main(int /*argc*/, char** argv) {
  jumps = strstr(argv[1], "jump") != nullptr;
  static char stack[1 << 16];
  const stack_t alternate{stack, 0, sizeof stack};
  if (strstr(argv[1], "alternate") != nullptr) sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_handler = handle;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGALRM, &action, nullptr);
  {
    WEFT_SCOPE("outer");
    sigsetjmp(landing, 1);
    while (signals < 10000) {
      const long before = signals;
      set_timer(5 + before % 16);
      while (signals == before) work();
    }
  }
  for (int i = 0; i < 1000; ++i) {
    WEFT_SCOPE("afterwards");
  }
  printf("%ld %ld %ld\n", begun, ended, signals);
}
