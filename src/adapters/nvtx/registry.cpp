#include "adapters/nvtx/registry.hpp"

#include <array>
#include <atomic>
#include <new>

namespace weft::nvtx {
namespace {

struct Entry {
  const void* scope;
  uint64_t number;
  std::atomic<const void*> thing;
  Entry* next;
};

constexpr int kBucketBits = 16;
std::array<std::atomic<Entry*>, 1U << kBucketBits> buckets;

constexpr char kScopeOfStrings = 0;

std::atomic<Entry*>& bucket_of(uint64_t number) {
  return buckets[(number * 0x9e3779b97f4a7c15) >> (64 - kBucketBits)];
}

Entry* find(Entry* entry, const void* scope, uint64_t number) {
  while (entry != nullptr && (entry->scope != scope || entry->number != number))
    entry = entry->next;
  return entry;
}

}  // namespace

bool remember(const void* scope, uint64_t number, const void* thing) {
  std::atomic<Entry*>& bucket = bucket_of(number);
  if (Entry* known = find(bucket, scope, number)) {
    known->thing = thing;
    return true;
  }
  void* memory = probe::lasting_memory(sizeof(Entry));
  if (memory == nullptr) return false;
  // If two threads add the same one, the later hides the earlier.
  auto* entry = new (memory) Entry{scope, number, thing, bucket};
  while (!bucket.compare_exchange_weak(entry->next, entry)) {
  }
  return true;
}

const void* recall(const void* scope, uint64_t number) {
  const Entry* entry = find(bucket_of(number), scope, number);
  return entry != nullptr ? entry->thing.load() : nullptr;
}

const probe::Interned* register_string(std::string_view text) {
  const probe::Interned* string = probe::intern(text);
  if (string != nullptr) remember(&kScopeOfStrings, reinterpret_cast<uintptr_t>(string), string);
  return string;
}

const probe::Interned* registered_string(uint64_t handle) {
  return static_cast<const probe::Interned*>(recall(&kScopeOfStrings, handle));
}

}  // namespace weft::nvtx
