#include "tools/call_table.hpp"

#include <algorithm>

#include "tools/pool.hpp"
#include "tools/waiting.hpp"

namespace weft::tools {
namespace {

Call* unlink(Call* call) {
  *call->place_in_bucket = call->next_in_bucket;
  if (call->next_in_bucket != nullptr) {
    call->next_in_bucket->place_in_bucket = call->place_in_bucket;
  }
  call->next_returned = nullptr;
  return call;
}

}  // namespace

bool CallTable::add(Call& call) {
  Shard& shard = shard_of(call.key);
  const std::scoped_lock lock(shard.mutex);
  if (shard.buckets == nullptr) shard.buckets = create<Buckets>();
  if (shard.buckets == nullptr) return false;
  call.place_in_bucket = &shard.bucket(call.key);
  call.next_in_bucket = std::exchange(*call.place_in_bucket, &call);
  if (call.next_in_bucket != nullptr) call.next_in_bucket->place_in_bucket = &call.next_in_bucket;
  return true;
}

Call* CallTable::use(uint64_t key) {
  Shard& shard = shard_of(key);
  const std::scoped_lock lock(shard.mutex);
  Call* call = shard.buckets != nullptr ? shard.bucket(key) : nullptr;
  while (call != nullptr && call->key != key) call = call->next_in_bucket;
  if (call != nullptr) ++call->uses;
  return call;
}

Call* CallTable::remove(uint64_t key, uint32_t thread) {
  Shard& shard = shard_of(key);
  const std::scoped_lock lock(shard.mutex);
  if (shard.buckets == nullptr) return nullptr;
  Call* newest = nullptr;
  for (Call* call = shard.bucket(key); call != nullptr; call = call->next_in_bucket) {
    if (call->key != key) continue;
    if (call->thread == thread) return unlink(call);
    if (newest == nullptr) newest = call;
  }
  return newest != nullptr ? unlink(newest) : nullptr;
}

Call* CallTable::Shard::remove_first_returned() {
  --returned;
  return unlink(std::exchange(first_returned, first_returned->next_returned));
}

Call* CallTable::note_return(Call& call) {
  Shard& shard = shard_of(call.key);
  const std::scoped_lock lock(shard.mutex);
  call.return_time = now();  // Under the lock, so that the list is in order.
  shard.last_return_time.store(call.return_time, std::memory_order_relaxed);
  (shard.returned++ == 0 ? shard.first_returned : shard.last_returned->next_returned) = &call;
  shard.last_returned = &call;
  return shard.returned > kMaxReturned / kShards ? shard.remove_first_returned() : nullptr;
}

uint64_t CallTable::last_return_time() const {
  uint64_t last = 0;
  for (const Shard& shard : shards_) last = std::max(last, shard.last_return_time.load());
  return last;
}

Call* CallTable::remove_returned_by(uint64_t time) {
  Call* removed = nullptr;
  for (Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    while (shard.returned > 0 && shard.first_returned->return_time <= time) {
      Call* call = shard.remove_first_returned();
      call->next_returned = std::exchange(removed, call);
    }
  }
  return removed;
}

}  // namespace weft::tools
