// File descriptors that the probe keeps open inside a program that knows nothing of them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>

namespace weft::probe {

// The program may close any descriptor and reuse its number, so each use first checks that it is
// still the same file. All zero is an empty one. Call keep() and close() with signals blocked.
class KeptFile {
 public:
  enum class Kind : uint8_t { kProcFile, kPerfEvent };

  // Keeps a copy of `fd`, at a high number that the program is unlikely to want. Returns false if
  // the probe has its share of the process's descriptors already.
  bool keep(int fd, Kind kind);
  void close();

  // -1 if there is none, or the program has closed it.
  [[nodiscard]] int get() const;
  // No other file of its kind has it.
  [[nodiscard]] uint64_t identity() const { return identity_; }

 private:
  uint64_t identity_;
  int fd_;
  uint16_t place_;  // In the process's list, counted from 1.
  Kind kind_;
};

// These two are no points of cancellation, and pass by any hooks on libc's.
void close_quietly(int fd);
// An `offset` of -1 is for a file that has none.
ssize_t read_quietly(int fd, std::span<std::byte> into, off_t offset);

// What this thread has read through read_quietly(), which the kernel counts as the program's.
uint64_t bytes_read_by_probe();

}  // namespace weft::probe
