/* Preloaded into weft: a write to a file under a folder called "slow" hangs for as long as the file
 * "stall" exists. */
#include "testing.h"

#include <sys/syscall.h>

ssize_t write(int fd, const void* bytes, size_t size) {
  char link[32];
  char path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/slow/") != NULL) {
    while (access("stall", F_OK) == 0) usleep(10000);
  }
  return syscall(SYS_write, fd, bytes, size);
}
