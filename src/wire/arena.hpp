// The memory that one traced process shares with its collector: a header, then chunks.
//
// A stream is a list of chunks that one thread fills and the collector drains. The thread takes a
// chunk from the free list, or a fresh one while within budget. The collector puts it back once the
// next one holds something. Nobody holds a lock, so either side may die at any instruction.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "wire/control.hpp"

namespace weft::wire {

inline constexpr size_t kChunkBytes = 16 << 10;
// Address space only: a chunk takes memory once it is written.
inline constexpr uint32_t kMaxChunks = 1U << 16;
// What all streams of a process may fill ahead of the collector, beyond one chunk each.
inline constexpr uint32_t kBacklogChunks = 1024;
// At this backlog the probe wakes the collector.
inline constexpr uint32_t kDoorbellChunks = kBacklogChunks / 4;

using ChunkIndex = uint32_t;
inline constexpr ChunkIndex kNoChunk = 0;  // The header lies there.
inline constexpr ChunkIndex kEndOfStream = UINT32_MAX;

struct Chunk {
  static constexpr size_t kWords = (kChunkBytes - 64) / 8;

  std::atomic<uint32_t> length;  // In words. Storing it publishes them.
  std::atomic<ChunkIndex> next;  // Set when the length is final.
  std::atomic<ChunkIndex> link;  // On the free list, or the list of new streams.
  alignas(64) std::array<uint64_t, kWords> words;
};
static_assert(sizeof(Chunk) == kChunkBytes);

enum class ApiCalls : uint8_t { kWork, kAll, kNone };
enum class OnFull : uint8_t { kWait, kDrop };
enum class GraphDetail : uint8_t { kNode, kWhole };

// Texts that each end with a zero byte. An empty one ends the list.
template <size_t kBytes>
using TextList = std::array<char, kBytes>;

// The instances of a range that are recorded, counted from 1. With `first` 0 there is none.
struct CaptureRange {
  uint64_t first = 0;
  uint64_t last = 0;
  std::array<char, 1024> name{};
};

// Fixed before the process sees the arena.
struct Settings {
  bool use_cycle_counter = false;  // Otherwise ticks are CLOCK_BOOTTIME.
  ApiCalls api_calls = ApiCalls::kWork;
  GraphDetail graphs = GraphDetail::kNode;
  OnFull on_full = OnFull::kWait;
  uint64_t first_link = 0;  // Keeps the ids of calls rising across an exec.
  uint64_t first_unique_id = 0;
  uint64_t metrics = 0;  // A bit for each one in base/metrics.hpp.
  CaptureRange capture_range;
  // Each is + or - and a name in lower case, which may end in *. The last that fits decides.
  TextList<1024> categories{};
  TextList<4096> tools{};
};

struct Header {
  Settings settings;

  // Annotations read its gates, so nothing here is written often.
  alignas(64) Control control;
  std::atomic<uint8_t> abandoned;  // Nobody will read this arena again.

  // Changes whenever the collector has recycled chunks. Threads that wait for one sleep on it.
  alignas(64) std::atomic<uint32_t> heartbeat;
  std::atomic<uint32_t> waiters;

  alignas(64) std::atomic<uint64_t> free_list;  // A count of changes, then the first chunk.
  std::atomic<ChunkIndex> new_streams;
  std::atomic<uint32_t> chunks_touched;
  std::atomic<uint32_t> streams;
  std::atomic<uint32_t> backlog;   // Chunks taken since the collector last looked.
  std::atomic<int32_t> busy_core;  // Where the thread ran that took the last of those.
  std::atomic<uint64_t> lost_events;
  std::atomic<uint64_t> dropped_arguments;
  std::atomic<uint32_t> children_cut_off;  // Forks that could not reach the collector.
};
static_assert(sizeof(Header) <= kChunkBytes);
static_assert(std::atomic<uint64_t>::is_always_lock_free);

// The count of changes keeps a thread that was held up from mistaking a later list for the one it
// saw.
constexpr uint64_t next_free_list(uint64_t before, ChunkIndex first) {
  return (((before >> 32) + 1) << 32) | first;
}

}  // namespace weft::wire
