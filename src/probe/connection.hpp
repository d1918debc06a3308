// The process's link to its collector.
#pragma once

#include <sys/types.h>

#include <atomic>

#include "probe/guards.hpp"
#include "wire/arena.hpp"

namespace weft::probe {

// All of it is zero in the child of a fork, which then connects for itself.
struct Connection {
  enum class State : uint32_t { kUntried, kConnecting, kConnected, kFailed };

  std::atomic<State> state;
  wire::Header* header;
  size_t mapped_bytes;  // Address space, of which it may be granted less.
  uint32_t chunks;
  // Those past it are not accessible. The header has a copy, which a stray write can change.
  std::atomic<uint32_t> chunks_opened;
  pid_t pid;  // Not the caller's own in the child of a vfork.
  bool forked;
  std::atomic<bool> stalled;              // The collector has kept a thread waiting for too long.
  std::atomic<uint64_t> missing_metrics;  // Those that it has named as a problem.
  std::atomic<uint32_t> named_instances_open;  // Of the capture range.
  std::atomic<uint32_t> graph_captures;
  std::atomic<std::atomic<uint32_t>*> thread_switches;  // By thread id. Null until one is used.

  [[nodiscard]] wire::Chunk* chunk(wire::ChunkIndex index) const {
    return reinterpret_cast<wire::Chunk*>(header) + index;
  }
};

// Connects on first use. Null if there is no collector, or none any more.
Connection* connection();

// Wakes the collector. Returns false if nobody listens at its address.
bool ring_doorbell();

// For when the collector is gone: the program goes back to full speed.
void disconnect(Connection& connection);
// Its part for WEFT_BEGIN and WEFT_END, which test no gate. Defined in annotations.cpp.
void mute_annotations();

// A copy of the arena's setting, within reach of the hot path.
extern bool use_cycle_counter __attribute__((visibility("hidden")));

// Private zeroed pages that a fork zeroes again, even one made by a raw system call. Null on
// failure.
void* map_wiped_on_fork(size_t bytes);

}  // namespace weft::probe
