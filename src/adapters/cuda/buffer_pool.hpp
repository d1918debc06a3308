#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

namespace weft::cuda {

// Zeroed buffers for CUPTI's records. They are reused, so that a launch never pays for clearing
// one, and seldom for touching its pages for the first time.
class BufferPool {
 public:
  static constexpr size_t kBufferBytes = 128 << 10;

  // Null without memory.
  uint8_t* lend();
  void take_back(uint8_t* buffer, size_t used);

  bool any_lent();
  // Whether CUPTI holds any buffer with a record in it.
  bool any_records_held();
  // The buffers that CUPTI held at the last call too.
  std::vector<uint8_t*> overdue();

  // This start of a lent buffer holds no work that has yet to be delivered.
  void note_delivered(std::span<const uint8_t> start);
  // A reading of CLOCK_MONOTONIC such that all work of the calls that had returned by then has been
  // delivered. CUPTI writes all of a call's records before it returns, and fills their times in
  // later, so that is so once the buffers have been read as far as they were filled then.
  uint64_t delivered_until();

 private:
  struct Level {
    size_t bytes;
    uint64_t until;  // It was filled no further at this time.
  };
  struct Loan {
    uint8_t* buffer;
    std::vector<Level> levels;  // The first of them has been delivered.
    size_t delivered = 0;
    bool was_seen = false;
  };

  std::mutex mutex_;
  std::vector<uint8_t*> spare_;
  std::vector<Loan> loans_;
  uint64_t delivered_until_ = 0;
};

}  // namespace weft::cuda
