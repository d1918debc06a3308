/* Prints its process id, and then keeps the count of its ranges in the file "finished". */
#include "testing.h"

#include <fcntl.h>
#include <sys/mman.h>

int main(void) {
  const int file = open("finished", O_RDWR | O_CREAT | O_TRUNC, 0600);
  CHECK(ftruncate(file, sizeof(uint64_t)) == 0);
  volatile uint64_t* finished = mmap(NULL, sizeof *finished, PROT_WRITE, MAP_SHARED, file, 0);
  dprintf(STDOUT_FILENO, "%d\n", getpid());
  for (;; ++*finished) ranges("work", 1);
}
