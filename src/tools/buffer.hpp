#pragma once

#include <atomic>

#include "tools/parcel.hpp"
#include "tools/roster.hpp"

namespace weft::tools {

// What waits to be delivered to one context, in order. So an id's retirement, which is added after
// its last record, arrives after it too.
//
// Any thread adds, with a single exchange. A ring would have slots that are taken but not yet
// filled, and a signal handler that waited for room behind one would wait for its own thread.
class Buffer {
 public:
  // Takes the item, even if the buffer is full.
  void add(Item* item);
  void count_dropped() { ++dropped_; }

  [[nodiscard]] bool is_full(const Context& context) const {
    return bytes_ >= static_cast<int64_t>(context.options.buffer_bytes);
  }
  [[nodiscard]] bool is_due(const Context& context) const {
    return records_ >= static_cast<int64_t>(context.options.watermark) ||
           bytes_ > static_cast<int64_t>(context.options.buffer_bytes / 2);
  }

  // For one thread only. Takes all that has been added, which deliver_batch() then works through.
  void collect();
  // Returns false once nothing that was collected is left.
  bool deliver_batch(const Context& context);

 private:
  std::atomic<Item*> newest_ = nullptr;
  // These follow an item's arrival, so they can be negative for a moment.
  std::atomic<int64_t> records_ = 0;
  std::atomic<int64_t> bytes_ = 0;
  std::atomic<uint64_t> dropped_ = 0;

  Item* collected_ = nullptr;  // Oldest first.
  const weft_tool_record** batch_ = nullptr;
};

}  // namespace weft::tools
