#pragma once

#include <span>
#include <vector>

#include "base/file.hpp"
#include "wire/arena.hpp"

namespace weft::collector {

// The size of the next arena under this process's limits, when `others` are mapped already.
uint32_t affordable_chunks(size_t others);

// The collector's side of one process's shared memory. The program can write anything there at any
// time, so every index and length is read once and checked.
class Arena {
 public:
  // Throws an Error if the system has no room for it.
  Arena(uint32_t chunks, const wire::Settings& settings);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // The descriptor to send to the process. The arena itself keeps only its mapping.
  Fd release_descriptor() { return std::move(fd_); }

  [[nodiscard]] wire::Header& header() const { return *header_; }
  // Null if there is no such chunk.
  [[nodiscard]] wire::Chunk* chunk(wire::ChunkIndex index) const;
  // No list of chunks is longer than this, unless it has been overwritten.
  [[nodiscard]] uint32_t chunks_in_use() const;

  // The first chunks of the streams opened since the last call, oldest first.
  [[nodiscard]] std::vector<wire::ChunkIndex> take_new_streams() const;
  void recycle(wire::ChunkIndex index) const;
  // Tells waiting threads that the collector is alive, and may have chunks for them.
  void show_life() const;
  // A fork of this process carries on with it, so its end here is not to stop the probe.
  void leave_to_fork() { is_left_to_fork_ = true; }

 private:
  Fd fd_;
  uint32_t chunks_;
  bool is_left_to_fork_ = false;
  wire::Header* header_ = nullptr;
};

}  // namespace weft::collector
