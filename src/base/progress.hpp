#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace weft {

// Shows how far long work has come, on stderr if that is a terminal, and erases itself at the end.
// Work that takes under half a second shows nothing.
class Progress {
 public:
  Progress(std::string activity, uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Any thread may call this.
  void advance(uint64_t amount);

 private:
  std::string activity_;
  uint64_t total_;
  bool on_terminal_;
  std::atomic<uint64_t> done_ = 0;
  std::mutex drawing_;
  std::chrono::steady_clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace weft
