#pragma once

#include <cstdint>
#include <ctime>

namespace weft::wire {

inline uint64_t read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (static_cast<uint64_t>(now.tv_sec) * 1'000'000'000) + now.tv_nsec;
}

// The kernel's name for the clock source that the cycle counter drives. Where it uses another, it
// doesn't trust the counter to agree between cores, and nor does Weft.
#if defined(__x86_64__)
inline constexpr const char* kCycleCounterSource = "tsc";
inline uint64_t read_cycle_counter() { return __builtin_ia32_rdtsc(); }
#elif defined(__aarch64__)
inline constexpr const char* kCycleCounterSource = "arch_sys_counter";
inline uint64_t read_cycle_counter() {
  uint64_t ticks;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}
#else
inline constexpr const char* kCycleCounterSource = "";
inline uint64_t read_cycle_counter() { return 0; }
#endif

inline uint64_t read_ticks(bool use_cycle_counter) {
  if (use_cycle_counter) [[likely]] {
    return read_cycle_counter();
  }
  return read_clock(CLOCK_BOOTTIME);
}

}  // namespace weft::wire
