// What adapters' own threads need. Waiting and waking are safe in a signal handler.
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>

#include "probe/guards.hpp"

namespace weft::adapter {

// Runs `object.run()` on a detached thread that takes no signals.
template <class Object>
bool start_own_thread(const char* name, Object& object) {
  const probe::Undisturbed undisturbed;  // The thread inherits the mask.
  pthread_t thread{};
  const auto main = [](void* self) -> void* {
    static_cast<Object*>(self)->run();
    return nullptr;
  };
  if (pthread_create(&thread, nullptr, main, &object) != 0) return false;
  pthread_setname_np(thread, name);
  pthread_detach(thread);
  return true;
}

// For less than a second.
inline void sleep_while(std::atomic<uint32_t>& word, uint32_t value, long millis) {
  const timespec timeout{.tv_nsec = millis * 1'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, &timeout, nullptr, 0);
}

inline void wake(std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace weft::adapter
