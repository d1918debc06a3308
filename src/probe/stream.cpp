#include "probe/stream.hpp"

#include <algorithm>
#include <array>

#include "probe/chunk_pool.hpp"
#include "probe/thread_state.hpp"
#include "wire/text.hpp"

namespace weft::probe {
namespace {

using wire::first;
using wire::Op;

constexpr size_t kRestateWords = wire::Shape{.values = 2}.words();
constexpr size_t kMaxLaneName = 256;
constexpr char kSeparator = '\0';

// Keeps stores in the order that recover() relies on.
void in_this_order() { std::atomic_signal_fence(std::memory_order_seq_cst); }

}  // namespace

bool Stream::make_room(size_t words) {
  const KeepErrno keep_errno;
  Connection* connection = probe::connection();
  const bool is_new = chunk == nullptr;
  const size_t room = is_new ? 0 : chunk->words.end() - cursor;
  uint64_t waited_since = 0;
  if (connection == nullptr ||
      (room < words + kRestateWords && !move_to_new_chunk(*connection, waited_since))) {
    start_dropping(depth);
    return false;
  }
  limit = chunk->words.end();
  if (dropping) {
    put({.op = Op::kRestate, .values = std::array<uint64_t, 2>{surviving, depth}});
    dropping = false;
  }
  if (waited_since != 0) put({.op = Op::kWaited, .values = {&waited_since, 1}});
  return true;
}

bool Stream::move_to_new_chunk(Connection& connection, uint64_t& waited_since) {
  wire::Header& header = *connection.header;
  const bool is_new = chunk == nullptr;
  limit = cursor;
  if (is_new) ++header.streams;
  taking = true;
  in_this_order();
  const TakenChunk taken = take_chunk(connection);
  waited_since = taken.waited_since;
  if (!is_new) moving_to = taken.index;
  in_this_order();
  if (taken.index == wire::kNoChunk) {
    if (is_new) --header.streams;
  } else if (!is_new) {
    link_new_chunk(connection);
  } else {
    open(connection, taken.index);
  }
  taking = false;
  return taken.index != wire::kNoChunk;
}

void Stream::open(Connection& connection, wire::ChunkIndex index) {
  const Undisturbed undisturbed;  // Half an opening can't be mended.
  ThreadState& thread = *thread_state();
  chunk = connection.chunk(index);
  cursor = chunk->words.data();
  const ThreadIdentity identity = thread.identity();
  put({.op = Op::kOpen,
       .values = std::array<uint64_t, 2>{identity.tid, identity.serial},
       .text = first(thread.lane_name(*this), kMaxLaneName)});
  put({.op = Op::kNameThread,
       .values = std::array<uint64_t, 2>{identity.tid, 0},
       .text = thread.refresh_name()});
  std::atomic<wire::ChunkIndex>& new_streams = connection.header->new_streams;
  for (wire::ChunkIndex head = new_streams;;) {
    chunk->link = head;
    if (new_streams.compare_exchange_weak(head, index)) break;
  }
}

// Safe to repeat, because the collector keeps the old chunk until the new one holds something.
void Stream::link_new_chunk(Connection& connection) {
  wire::Chunk* next = connection.chunk(moving_to);
  if (chunk != next) chunk->next.store(moving_to, std::memory_order_release);
  in_this_order();
  chunk = next;
  limit = cursor = next->words.data();
  in_this_order();
  moving_to = wire::kNoChunk;
}

void Stream::start_dropping(uint32_t kept) {
  surviving = dropping ? std::min(surviving, kept) : kept;
  dropping = true;
  limit = cursor;
}

void Stream::restate(uint32_t kept) {
  start_dropping(kept);
  make_room(0);
}

void Stream::recover() {
  Connection* connection = probe::connection();
  if (connection == nullptr) return;
  if (moving_to != wire::kNoChunk) {
    link_new_chunk(*connection);
  } else if (taking) {
    ++connection->header->streams;  // Widens the budget by the chunk that may be lost.
  }
  taking = false;
  if (chunk != nullptr) {
    cursor = chunk->words.data() + std::min<size_t>(chunk->length, wire::Chunk::kWords);
  }
  start_dropping(depth);
}

void Stream::close() {
  Connection* connection = probe::connection();
  if (chunk == nullptr || connection == nullptr) return;
  if (busy != 0) recover();
  if (depth > 0 || dropping) restate(depth = 0);
  chunk->next.store(wire::kEndOfStream, std::memory_order_release);
  --connection->header->streams;
}

bool Stream::write_long(Op op, uint16_t slot, Values values, std::string_view text) {
  // One byte over the limit is sent, which tells the collector that the text was cut.
  for (text = first(text, wire::kMaxText + 1); text.size() > wire::kMaxRecordText;
       text.remove_prefix(wire::kMaxRecordText)) {
    if (!write_short({.op = Op::kText, .text = first(text, wire::kMaxRecordText)})) return false;
  }
  return write_short({op, slot, values, text});
}

bool Stream::write_field(std::string_view text) {
  return write({.op = Op::kText, .text = text}) &&
         write({.op = Op::kText, .text = {&kSeparator, 1}});
}

}  // namespace weft::probe
