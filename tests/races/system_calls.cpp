// The linker's --wrap sends the calls of probe and collector here, so neither needs a seam.
#include "system_calls.hpp"

#include <sched.h>
#include <sys/mman.h>

namespace weft::test {
namespace {

// Only ever used relaxed, so that the test itself orders nothing.
std::atomic<void*> arena = nullptr;

}  // namespace

const wire::Header* shared_arena() {
  return static_cast<wire::Header*>(arena.load(std::memory_order_relaxed));
}

extern "C" {

void* __real_mmap(void* address, size_t bytes, int protection, int flags, int fd, off_t offset);

// ThreadSanitizer knows memory by its address, so the probe is given the collector's own mapping.
[[gnu::visibility("default")]] void* __wrap_mmap(void* address, size_t bytes, int protection,
                                                 int flags, int fd, off_t offset) {
  const bool is_arena = (flags & MAP_SHARED) != 0;
  if (is_arena && shared_arena() != nullptr) return arena.load(std::memory_order_relaxed);
  void* memory = __real_mmap(address, bytes, protection, flags, fd, offset);
  if (is_arena) arena.store(memory, std::memory_order_relaxed);
  return memory;
}

// The collector drains with several workers only where it sees cores for them.
int __wrap_sched_getaffinity(pid_t /*pid*/, size_t bytes, cpu_set_t* cores) {
  CPU_ZERO_S(bytes, cores);
  for (int core = 0; core < 8; ++core) CPU_SET_S(core, bytes, cores);
  return 0;
}

}  // extern "C"

}  // namespace weft::test
