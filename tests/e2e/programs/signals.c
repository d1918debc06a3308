/* Takes signals one by one, and prints each one's number, until SIGTERM. */
#include "testing.h"

int main(void) {
  sigset_t taken;
  sigfillset(&taken);
  sigdelset(&taken, SIGTSTP);
  sigprocmask(SIG_BLOCK, &taken, NULL);
  say("ready");
  for (;;) {
    const int number = sigwaitinfo(&taken, NULL);
    if (number < 0) continue;
    ranges("signal", 1);
    dprintf(STDOUT_FILENO, "got %d\n", number);
    if (number == SIGTERM) return 0;
  }
}
