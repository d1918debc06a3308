#pragma once

#include <atomic>
#include <cstdint>

#include "tools/waiting.hpp"

namespace weft::tools {

// Devices give times by CLOCK_REALTIME, which runs at the rate of CLOCK_MONOTONIC but can be set.
// One offset serves until a reading proves it wrong, so that the gaps between kernels stay exact.
class DeviceClock {
 public:
  // What to subtract from such a time.
  uint64_t offset() {
    const uint64_t known = offset_.load(std::memory_order_relaxed);
    Reading best = read();
    if (known - best.least_offset <= best.doubt) return known;
    for (int i = 0; i < 4; ++i) {
      if (const Reading next = read(); next.doubt < best.doubt) best = next;
    }
    return offset_ = best.least_offset + (best.doubt / 2);
  }

 private:
  struct Reading {
    uint64_t least_offset;
    uint64_t doubt;
  };

  static Reading read() {
    const uint64_t before = now();
    const uint64_t real = wire::read_clock(CLOCK_REALTIME);
    const uint64_t after = now();
    return {real - after, after - before};
  }

  std::atomic<uint64_t> offset_ = 0;
};

}  // namespace weft::tools
