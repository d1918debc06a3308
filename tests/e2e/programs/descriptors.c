/* Closes every descriptor, and reuses the numbers for a file that must stay empty. */
#include "testing.h"

#include <fcntl.h>
#include <sys/stat.h>

static void* work(void* unused) {
  ranges("work", 1000000);
  return unused;
}

int main(void) {
  work(NULL);
  CHECK(open("/dev/null", O_RDONLY) == 3);
  for (int fd = 0; fd < 1024; ++fd) close(fd);
  for (int fd = 0; fd < 64; ++fd) CHECK(open("own", O_WRONLY | O_CREAT, 0600) == fd);
  errno = EDOM;
  work(NULL);
  CHECK(errno == EDOM);
  run_thread(work, NULL);
  struct stat own;
  CHECK(fstat(63, &own) == 0 && own.st_size == 0 && open("own", O_RDONLY) == 64);
  return 0;
}
