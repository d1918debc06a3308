#include "probe/intern.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <new>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "probe/guards.hpp"

namespace weft::probe {
namespace {

std::array<std::atomic<Interned*>, 1U << 16> buckets;

}  // namespace

Interned* intern(std::string_view text) {
  const KeepErrno keep_errno;
  std::atomic<Interned*>& bucket = buckets[XXH3_64bits(text.data(), text.size()) % buckets.size()];
  for (Interned* first = bucket;;) {
    for (Interned* entry = first; entry != nullptr; entry = entry->next) {
      if (entry->text == text) return entry;
    }
    auto* memory = static_cast<char*>(calloc(1, sizeof(Interned) + text.size() + 1));
    if (memory == nullptr) return nullptr;
    if (!text.empty()) std::memcpy(memory + sizeof(Interned), text.data(), text.size());
    auto* entry = new (memory) Interned{{memory + sizeof(Interned), text.size()}, nullptr, first};
    if (bucket.compare_exchange_strong(first, entry)) return entry;
    free(memory);
  }
}

}  // namespace weft::probe
