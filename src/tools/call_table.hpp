#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "tools/call.hpp"

namespace weft::tools {

// Calls that other threads have to find by their keys. Each of its shards has a lock, under which
// nothing else is done. What it gives back is a list, through Call::next_returned.
class CallTable {
 public:
  // Returns false without memory.
  bool add(Call& call);
  // Adds a use to the newest call with that key.
  Call* use(uint64_t key);
  // The thread's newest with that key, or else any thread's.
  Call* remove(uint64_t key, uint32_t thread);

  // If too many calls wait already, one that has waited longest is removed.
  [[nodiscard]] Call* note_return(Call& call);
  [[nodiscard]] uint64_t last_return_time() const;
  [[nodiscard]] Call* remove_returned_by(uint64_t time);

  // Past this, a kernel that never ends would make memory grow with each later call.
  static constexpr size_t kMaxReturned = 1U << 20;

 private:
  static constexpr size_t kShards = 64;
  using Buckets = std::array<Call*, 1021>;

  struct Shard {
    std::mutex mutex;
    Buckets* buckets = nullptr;
    Call* first_returned = nullptr;
    Call* last_returned = nullptr;
    size_t returned = 0;
    std::atomic<uint64_t> last_return_time = 0;

    [[nodiscard]] Call*& bucket(uint64_t key) const { return (*buckets)[key % buckets->size()]; }
    Call* remove_first_returned();
  };

  // Keys often rise in steps of a power of two.
  Shard& shard_of(uint64_t key) { return shards_[(key * 0x9e3779b97f4a7c15 >> 32) % kShards]; }

  std::array<Shard, kShards> shards_;
};

}  // namespace weft::tools
