#include "tools/pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace weft::tools {
namespace {

constexpr size_t kSmallestBlock = 64;
constexpr size_t kSizes = 9;  // Each is twice the last. Larger blocks are mapped one by one.
constexpr size_t kLargestBlock = kSmallestBlock << (kSizes - 1);
constexpr size_t kSlabBytes = 64 << 10;
constexpr uint32_t kPlacesInSlab = kSlabBytes / kSmallestBlock;
constexpr uint32_t kMaxSlabs = 1U << 16;
constexpr uint32_t kShards = 16;

// Blocks have 32-bit numbers, which leaves room for a count of changes in a list's head. Without it
// a thread could take a head that was removed and put back meanwhile for one that never changed.
struct Header {
  std::atomic<uint32_t> next;
  uint32_t number;  // Never 0.
  uint32_t bytes;
  uint16_t shard;
  std::atomic<bool> is_listed;
};
static_assert(sizeof(Header) == 16);

std::array<std::atomic<char*>, kMaxSlabs> slabs;
std::atomic<uint32_t> slabs_mapped = 0;

// Null if its slab is not there yet.
Header* block_numbered(uint32_t number) {
  char* slab = slabs[number / kPlacesInSlab];
  if (slab == nullptr) return nullptr;
  return reinterpret_cast<Header*>(slab + ((number % kPlacesInSlab) * kSmallestBlock));
}

uint32_t number_after(const Header& block) { return block.number + (block.bytes / kSmallestBlock); }

class FreeList {
 public:
  void push(Header* block) {
    uint64_t head = head_.load(std::memory_order_relaxed);
    do {
      block->next.store(static_cast<uint32_t>(head), std::memory_order_relaxed);
    } while (!head_.compare_exchange_weak(head, changed(head, block->number)));
  }

  Header* pop() {
    for (uint64_t head = head_; static_cast<uint32_t>(head) != 0;) {
      Header* block = block_numbered(static_cast<uint32_t>(head));
      const uint32_t next = block->next;
      __builtin_prefetch(block_numbered(next), 1);  // Another core has had it last.
      if (head_.compare_exchange_weak(head, changed(head, next))) return block;
    }
    return nullptr;
  }

 private:
  static uint64_t changed(uint64_t head, uint32_t first) {
    return ((head >> 32) + 1) << 32 | first;
  }

  alignas(64) std::atomic<uint64_t> head_ = 0;
};

// A block goes back to the shard of the thread that took it, so threads seldom share a list.
std::array<std::array<FreeList, kShards>, kSizes> free_lists;
std::atomic<uint32_t> threads_seen = 0;
__thread uint32_t thread_number __attribute__((tls_model("initial-exec"))) = 0;

std::array<FreeList, kShards>& lists_for(size_t block_bytes) {
  return free_lists[std::countr_zero(block_bytes / kSmallestBlock)];
}

char* map(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages != MAP_FAILED ? static_cast<char*>(pages) : nullptr;
}

// Returns one of the slab's blocks, and puts the others on the list.
Header* add_slab(uint32_t block_bytes, FreeList& list) {
  char* slab = slabs_mapped + 1 < kMaxSlabs ? map(kSlabBytes) : nullptr;
  if (slab == nullptr) return nullptr;
  const uint32_t index = ++slabs_mapped;
  if (index >= kMaxSlabs) return nullptr;
  const uint32_t first = index * kPlacesInSlab;
  const uint32_t step = block_bytes / kSmallestBlock;
  for (uint32_t place = 0; place < kPlacesInSlab; place += step) {
    new (slab + (place * kSmallestBlock)) Header{.number = first + place, .bytes = block_bytes};
  }
  slabs[index] = slab;
  for (uint32_t place = step; place < kPlacesInSlab; place += step) {
    list.push(block_numbered(first + place));
  }
  return block_numbered(first);
}

Header* take_block(uint32_t bytes) {
  if (thread_number == 0) thread_number = ++threads_seen;
  const uint32_t shard = thread_number % kShards;
  std::array<FreeList, kShards>& lists = lists_for(bytes);
  Header* block = nullptr;
  for (uint32_t i = 0; i < kShards && block == nullptr; ++i) {
    block = lists[(shard + i) % kShards].pop();
  }
  if (block == nullptr) block = add_slab(bytes, lists[shard]);
  if (block != nullptr) block->shard = shard;
  return block;
}

Header* map_block(size_t bytes) {
  char* pages = bytes <= UINT32_MAX ? map(bytes) : nullptr;
  return pages != nullptr ? new (pages) Header{.bytes = static_cast<uint32_t>(bytes)} : nullptr;
}

}  // namespace

void* allocate(size_t bytes) {
  bytes = std::max(bytes + sizeof(Header), kSmallestBlock);
  Header* block = bytes <= kLargestBlock ? take_block(std::bit_ceil(bytes)) : map_block(bytes);
  return block != nullptr ? block + 1 : nullptr;
}

void deallocate(void* memory) {
  if (memory == nullptr) return;
  Header* block = static_cast<Header*>(memory) - 1;
  if (block->bytes <= kLargestBlock) {
    block->is_listed.store(false, std::memory_order_relaxed);
    lists_for(block->bytes)[block->shard].push(block);
  } else {
    munmap(block, block->bytes);
  }
}

void list(void* memory) {
  (static_cast<Header*>(memory) - 1)->is_listed.store(true, std::memory_order_release);
}

void* next_listed(void* memory) {
  const uint32_t end = std::min(slabs_mapped + 1, kMaxSlabs) * kPlacesInSlab;
  uint32_t number = memory != nullptr ? number_after(*(static_cast<Header*>(memory) - 1)) : 0;
  while (number < end) {
    Header* block = block_numbered(number);
    if (block != nullptr && block->is_listed) return block + 1;
    number = block != nullptr ? number_after(*block) : number + kPlacesInSlab;
  }
  return nullptr;
}

size_t footprint(const void* memory) { return (static_cast<const Header*>(memory) - 1)->bytes; }

}  // namespace weft::tools
