// The least that any tracer can do for a range: two counter reads and two stores to warm memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace bench {

inline std::uint64_t read_cycle_counter() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  std::uint64_t ticks;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
#error "The floor needs this processor's cycle counter."
#endif
}

inline thread_local std::array<volatile std::uint64_t, 2048> floor_ring;
inline thread_local std::size_t floor_cursor;

inline void store_floor_event() {
  floor_ring[floor_cursor++ % floor_ring.size()] = read_cycle_counter();
}

struct FloorScope {
  FloorScope() { store_floor_event(); }
  ~FloorScope() { store_floor_event(); }
};

}  // namespace bench
