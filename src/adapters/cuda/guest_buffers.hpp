#pragma once

#include <bitset>
#include <mutex>
#include <span>

#include "adapters/cuda/subscription.hpp"

namespace weft::cuda {

// Copies the records that a guest asked for into the guest's own buffers.
class GuestBuffers {
 public:
  using Kinds = std::bitset<kMaxKinds>;

  void set_callbacks(CUpti_BuffersCallbackRequestFunc request,
                     CUpti_BuffersCallbackCompleteFunc complete);
  // CUPTI keeps its own clock, and the copies are moved onto the guest's.
  void set_clock(CUpti_TimestampCallbackFunc clock);
  // Returns false if the guest has no clock of its own.
  bool read_clock(uint64_t* now);

  void enable(CUpti_ActivityKind kind);
  // Records of that kind still go to the guest until its next flush.
  void disable(CUpti_ActivityKind kind);
  [[nodiscard]] Kinds enabled();

  // Whether it is worth calling offer().
  bool begin_delivery();
  void offer(std::span<const uint8_t> record);
  // Hands over the buffer that is being filled.
  void flush();

 private:
  struct Reading {
    uint64_t cupti = 0;
    uint64_t guest = 0;
  };
  [[nodiscard]] Reading read_both_clocks() const;
  void hand_over();
  void borrow();

  std::recursive_mutex mutex_;  // A guest's callbacks may call CUPTI.
  CUpti_BuffersCallbackRequestFunc request_ = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete_ = nullptr;
  CUpti_TimestampCallbackFunc clock_ = nullptr;
  Reading first_;
  Reading latest_;
  Kinds enabled_;
  Kinds delivered_;
  uint8_t* buffer_ = nullptr;
  size_t size_ = 0;
  size_t used_ = 0;
};

}  // namespace weft::cuda
