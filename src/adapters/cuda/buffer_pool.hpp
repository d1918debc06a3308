#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

namespace weft::cuda {

// Zeroed buffers for CUPTI's records. They are reused, so that a launch never pays for clearing one
// or for touching its pages for the first time.
class BufferPool {
 public:
  // One unfinished kernel holds back its whole buffer, so they are small.
  static constexpr size_t kBufferBytes = 128 << 10;

  // Null without memory.
  uint8_t* lend();
  void take_back(uint8_t* buffer, size_t used);

  // Whether CUPTI holds any buffer with a record in it.
  bool any_records_held();

 private:
  std::mutex mutex_;
  std::vector<uint8_t*> spare_;
  std::vector<uint8_t*> lent_;
};

}  // namespace weft::cuda
