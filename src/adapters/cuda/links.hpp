#pragma once

#include <atomic>
#include <cstdint>

namespace weft::cuda {

// Widens CUPTI's correlation ids, which wrap at 32 bits, to ids that keep rising. An id is taken to
// be the one nearest to a recent call's.
class Links {
 public:
  explicit Links(uint64_t first) : recent_(first + (uint64_t{1} << 32)) {}

  uint64_t of(uint32_t id) {
    const uint64_t recent = recent_.load(std::memory_order_relaxed);
    const uint64_t link = recent + static_cast<int32_t>(id - static_cast<uint32_t>(recent));
    // Written seldom, so that threads that launch don't fight over it.
    if (link > recent + (1U << 24)) recent_.store(link, std::memory_order_relaxed);
    return link;
  }

 private:
  std::atomic<uint64_t> recent_;
};

}  // namespace weft::cuda
