/* To be preloaded: an allocator that is annotated, and so calls the probe from inside libc. */
#include <weft/weft.h>

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);

void* malloc(size_t size) {
  WEFT_MARK("malloc");
  return __libc_malloc(size);
}

void* calloc(size_t count, size_t size) {
  WEFT_MARK("malloc");
  return __libc_calloc(count, size);
}
