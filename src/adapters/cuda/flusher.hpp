#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>

#include "adapters/cuda/delivery.hpp"

namespace weft::cuda {

// A thread that has CUPTI hand over its finished records every few milliseconds. Left to itself,
// CUPTI waits for a buffer to fill, and a kill would lose all of that.
class Flusher {
 public:
  explicit Flusher(Delivery& delivery) : delivery_(&delivery) {}

  bool start();

  // Waits a little for work in flight, then takes all records, finished or not. The thread does it,
  // so that a caller that holds one of CUDA's locks, as a signal handler may, can't hang for good.
  // With `for_good` the thread then ends, because CUDA is about to be torn down.
  void flush_all(bool for_good);

  void run();

 private:
  enum Request : uint32_t { kNone, kFlush, kFlushAndStop, kStopped };

  Delivery* delivery_;
  pid_t owner_ = 0;  // The child of a fork has no such thread.
  std::atomic<uint32_t> request_ = kNone;
};

}  // namespace weft::cuda
