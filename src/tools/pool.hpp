// Memory for what lives from one event to another. It takes no lock, so it works in a signal
// handler and after a fork. Blocks are reused, and the pool is as large as the most that were ever
// in use.
#pragma once

#include <cstddef>
#include <new>

namespace weft::tools {

// Null without memory.
void* allocate(size_t bytes);
// Any thread may.
void deallocate(void* memory);
// What a block takes from the pool.
size_t footprint(const void* memory);

// A block of a few KiB at most can be listed, until it is deallocated. The list costs nothing to
// keep, since going through it means going through the whole pool.
void list(void* memory);
// Gives the first after null, and null after the last.
void* next_listed(void* memory);

template <class T>
T* create(size_t extra_bytes = 0) {
  void* memory = allocate(sizeof(T) + extra_bytes);
  return memory != nullptr ? new (memory) T{} : nullptr;
}

}  // namespace weft::tools
