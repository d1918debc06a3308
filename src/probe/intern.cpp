// This calls neither mmap nor memcpy. In a program built with ThreadSanitizer those would be seen,
// and the atomics that publish what they wrote would not.
#include "probe/intern.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <new>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "probe/guards.hpp"

namespace weft::probe {
namespace {

std::array<std::atomic<Interned*>, 1U << 16> buckets;

struct alignas(16) Block {
  size_t size;
  std::atomic<size_t> used;
};
std::atomic<Block*> latest_block = nullptr;

}  // namespace

void* lasting_memory(size_t bytes) {
  bytes = (bytes + 15) & ~size_t{15};
  if (Block* block = latest_block) {
    const size_t start = block->used.fetch_add(bytes);
    if (start + bytes <= block->size) return reinterpret_cast<char*>(block) + start;
  }
  const KeepErrno keep_errno;
  const size_t size = std::max<size_t>(sizeof(Block) + bytes, 256 << 10);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* pages = reinterpret_cast<void*>(syscall(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L));
  if (pages == MAP_FAILED) return nullptr;
  auto* block = new (pages) Block{size, sizeof(Block) + bytes};
  latest_block = block;
  return block + 1;
}

Interned* intern(std::string_view text) {
  std::atomic<Interned*>& bucket = buckets[XXH3_64bits(text.data(), text.size()) % buckets.size()];
  for (Interned* first = bucket;;) {
    for (Interned* entry = first; entry != nullptr; entry = entry->next) {
      if (entry->text == text) return entry;
    }
    auto* memory = static_cast<char*>(lasting_memory(sizeof(Interned) + text.size() + 1));
    if (memory == nullptr) return nullptr;
    for (volatile char* to = memory + sizeof(Interned); const char byte : text) *to++ = byte;
    auto* entry =
        new (memory) Interned{{memory + sizeof(Interned), text.size()}, nullptr, nullptr, first};
    if (bucket.compare_exchange_strong(first, entry)) return entry;
  }
}

}  // namespace weft::probe
