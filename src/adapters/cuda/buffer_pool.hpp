#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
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

  // Whether CUPTI holds any buffer with a record in it.
  bool any_records_held();
  // The buffers that CUPTI held at the last call too.
  std::vector<uint8_t*> overdue();

 private:
  struct Loan {
    uint8_t* buffer;
    bool was_seen = false;
  };

  std::mutex mutex_;
  std::vector<uint8_t*> spare_;
  std::vector<Loan> loans_;
};

}  // namespace weft::cuda
