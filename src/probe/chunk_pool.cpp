#include "probe/chunk_pool.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "wire/ticks.hpp"

namespace weft::probe {
namespace {

using wire::ChunkIndex;
using wire::kNoChunk;

constexpr uint64_t kNapNanos = 100'000'000;
constexpr uint64_t kStallNanos = 1'000'000'000;

ChunkIndex take_free(Connection& connection) {
  std::atomic<uint64_t>& list = connection.header->free_list;
  for (uint64_t seen = list.load(); static_cast<ChunkIndex>(seen) != kNoChunk;) {
    const auto first = static_cast<ChunkIndex>(seen);
    if (first > connection.chunks_opened) break;
    const ChunkIndex second = connection.chunk(first)->link.load(std::memory_order_relaxed);
    if (list.compare_exchange_weak(seen, wire::next_free_list(seen, second))) return first;
  }
  return kNoChunk;
}

ChunkIndex take_fresh(Connection& connection) {
  wire::Header& header = *connection.header;
  const uint32_t budget = std::min(wire::kBacklogChunks + header.streams, connection.chunks - 1);
  for (uint32_t opened = connection.chunks_opened; opened < budget;) {
    const ChunkIndex index = opened + 1;
    if (mprotect(connection.chunk(index), wire::kChunkBytes, PROT_READ | PROT_WRITE) != 0) break;
    if (connection.chunks_opened.compare_exchange_strong(opened, index)) {
      ++header.chunks_touched;
      return index;
    }
  }
  return kNoChunk;
}

ChunkIndex take_now(Connection& connection) {
  const ChunkIndex index = take_free(connection);
  return index != kNoChunk ? index : take_fresh(connection);
}

ChunkIndex wait_for_chunk(Connection& connection) {
  wire::Header& header = *connection.header;
  // With a stream on every chunk, the collector has none to give back.
  if (header.streams >= connection.chunks - 1) return kNoChunk;
  ring_doorbell();

  for (uint64_t silence = 0; silence < kStallNanos && !connection.stalled;) {
    const uint32_t beat = header.heartbeat;
    if (header.abandoned != 0) return kNoChunk;
    if (const ChunkIndex index = take_now(connection); index != kNoChunk) return index;
    const timespec nap{.tv_nsec = kNapNanos};
    const uint64_t before = wire::read_clock(CLOCK_MONOTONIC);
    header.waiters = 1;
    syscall(SYS_futex, &header.heartbeat, FUTEX_WAIT, beat, &nap, nullptr, 0);
    // A longer nap means that this process was stopped too, which is no fault of the collector's.
    silence += std::min(wire::read_clock(CLOCK_MONOTONIC) - before, kNapNanos);
    if (header.heartbeat != beat) silence = 0;
  }
  // A refusal alone proves nothing: a process that changes its network namespace gets one too.
  if (!connection.stalled.exchange(true) && !ring_doorbell()) disconnect(connection);
  return kNoChunk;
}

}  // namespace

TakenChunk take_chunk(Connection& connection) {
  if (connection.header->abandoned != 0) {
    disconnect(connection);
    return {};
  }
  TakenChunk taken{take_now(connection)};
  if (taken.index == kNoChunk && !connection.stalled &&
      connection.header->settings.on_full == wire::OnFull::kWait) {
    taken.waited_since = wire::read_ticks(use_cycle_counter);
    taken.index = wait_for_chunk(connection);
  }
  if (taken.index == kNoChunk) return {};
  if (connection.stalled) connection.stalled = false;
  connection.header->busy_core.store(sched_getcpu(), std::memory_order_relaxed);
  if (++connection.header->backlog == wire::kDoorbellChunks) ring_doorbell();
  return taken;
}

}  // namespace weft::probe
