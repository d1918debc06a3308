// The writing end of a stream. Its hot path is a bounds check, a few stores, and one more that
// publishes them.
#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#include "probe/connection.hpp"
#include "probe/probe.hpp"
#include "wire/records.hpp"
#include "wire/ticks.hpp"

namespace weft::probe {

struct Record {
  wire::Op op;
  uint16_t slot = 0;
  Values values;
  std::string_view text;
};

struct WatchedRanges;

// All zeros is a stream that has not been opened.
struct alignas(64) Stream {
  uint64_t* cursor;
  uint64_t* limit;  // Set to the cursor to force the slow path.
  wire::Chunk* chunk;
  uintptr_t busy;  // While an event is being written: where its writer's stack is.
  uint32_t depth;

  // While records are being dropped: how many of the ranges that the collector knows are still
  // open.
  uint32_t surviving;
  bool dropping;
  bool taking;                 // A chunk may have been taken and not yet stored below.
  wire::ChunkIndex moving_to;  // A chunk that was taken and may not be linked yet.

  uint32_t watched_depth;  // Of the innermost range whose end takes more than a record, or 0.
  WatchedRanges* watched;

  // A range that is not recorded is treated as if it had been dropped. That writes nothing.
  void skip_begin() { start_dropping(depth++); }
  [[nodiscard]] bool can_skip_end() const { return dropping && depth > surviving; }

  // These return false if the record had to be dropped. The time is taken last, after any wait.
  [[gnu::always_inline]] bool write_end() {
    if (cursor == limit && !make_room(1)) [[unlikely]] {
      return false;
    }
    *cursor = stamp(wire::Op::kEnd);
    publish(cursor + 1);
    return true;
  }

  [[gnu::always_inline]] bool write(Record record) {
    if (record.text.size() > wire::kMaxRecordText) [[unlikely]] {
      return write_long(record.op, record.slot, record.values, record.text);
    }
    return write_short(record);
  }

  [[gnu::always_inline]] void publish(uint64_t* end) {
    cursor = end;
    chunk->length.store(end - chunk->words.data(), std::memory_order_release);
  }

  // Text that goes in front of the next record's, and a separator after it.
  bool write_field(std::string_view text);

  // Tells the collector that only the outer `kept` of the ranges that it knows are still open.
  void restate(uint32_t kept);
  // Mends a stream whose writer was cut off in mid-event by a siglongjmp.
  void recover();
  void close();

 private:
  static uint64_t stamp(wire::Op op) {
    return wire::first_word(op, wire::read_ticks(use_cycle_counter));
  }
  static wire::Shape shape_of(const Record& record) {
    return {record.slot, static_cast<uint16_t>(record.values.size()),
            static_cast<uint32_t>(record.text.size())};
  }

  [[gnu::always_inline]] bool write_short(const Record& record) {
    const size_t words = shape_of(record).words();
    if (static_cast<size_t>(limit - cursor) < words && !make_room(words)) [[unlikely]] {
      return false;
    }
    put(record);
    return true;
  }

  [[gnu::always_inline]] void put(const Record& record) {
    const wire::Shape shape = shape_of(record);
    uint64_t* const at = cursor;
    at[1] = std::bit_cast<uint64_t>(shape);
    for (size_t i = 0; i < record.values.size(); ++i) at[2 + i] = record.values[i];
    if (!record.text.empty()) {
      std::memcpy(at + 2 + shape.values, record.text.data(), record.text.size());
    }
    at[0] = stamp(record.op);
    publish(at + shape.words());
  }

  [[gnu::cold]] bool make_room(size_t words);
  [[gnu::cold]] bool write_long(wire::Op op, uint16_t slot, Values values, std::string_view text);
  bool move_to_new_chunk(Connection& connection, uint64_t& waited_since);
  void open(Connection& connection, wire::ChunkIndex index);
  void link_new_chunk(Connection& connection);
  void start_dropping(uint32_t kept);
};
static_assert(sizeof(Stream) == 64);

}  // namespace weft::probe
