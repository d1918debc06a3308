// Time, and ways to wait that work in a signal handler.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>

#include "wire/ticks.hpp"

namespace weft::tools {

inline uint64_t now() { return wire::read_clock(CLOCK_MONOTONIC); }
inline uint64_t in_millis(uint64_t millis) { return now() + (millis * 1'000'000); }
inline constexpr uint64_t kNever = UINT64_MAX;

// Lets threads sleep until something that they watch has changed. Announcing a change costs one
// load while nobody sleeps.
class Signal {
 public:
  void announce() {
    uint32_t word = word_;
    // Adding one clears the bit, and makes it a word that no sleeper has seen.
    if ((word & kHasSleepers) != 0 && word_.compare_exchange_strong(word, word + 1))
      wake_sleepers();
  }

  // For a signal handler that may have cut an announcement short, and won't return to it.
  void wake_sleepers() {
    syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
  }

  // Returns false if the deadline came first.
  template <class Condition>
  bool wait_until(uint64_t deadline, Condition is_met) {
    const timespec time{.tv_sec = static_cast<time_t>(deadline / 1'000'000'000),
                        .tv_nsec = static_cast<long>(deadline % 1'000'000'000)};
    while (!is_met()) {
      if (now() >= deadline) return false;
      const uint32_t word = word_ |= kHasSleepers;
      if (is_met()) break;
      syscall(SYS_futex, &word_, FUTEX_WAIT_BITSET_PRIVATE, word,
              deadline != kNever ? &time : nullptr, nullptr, FUTEX_BITSET_MATCH_ANY);
    }
    return true;
  }

 private:
  static constexpr uint32_t kHasSleepers = 1;

  std::atomic<uint32_t> word_ = 0;
};

// Unlike nanosleep, it is no point at which the thread can be cancelled.
inline void nap(uint64_t millis) {
  Signal().wait_until(in_millis(millis), [] { return false; });
}

}  // namespace weft::tools
