// Turns the probe's events into the records of weft/tool.h.
#pragma once

#include <weft/tool.h>

#include <cstring>
#include <string_view>
#include <utility>

#include "probe/observer.hpp"

namespace weft::tools {

// What a context's buffer holds: a Parcel, or else an id to retire.
struct Item {
  Item* next;
  uint64_t retired_id;
};

// A record in one block of the pool with all that it points to.
struct Parcel : Item {
  weft_tool_record record;
};

// The record's fields that the event alone decides, without the texts and attributes.
weft_tool_record outline(const probe::Seen& event, weft_tool_kind kind);
std::string_view name_of(const probe::Seen& event);
// The value of its first key of that type, or 0.
uint64_t link_of(const probe::Seen& event, ValueType type);

// These give null without memory.
Parcel* pack(const weft_tool_record& outline, const probe::Seen& event);
Parcel* copy(const weft_tool_record& record);
// Adds to the parcel of a range's beginning what its end says, which may take another parcel. A
// null end never came.
void complete(Parcel*& parcel, const probe::Seen* end, uint64_t time);

// Lays out texts one after another, each with a zero byte.
class TextWriter {
 public:
  explicit TextWriter(void* memory) : next_(static_cast<char*>(memory)) {}

  const char* add(std::string_view text) {
    text.copy(next_, text.size());
    next_[text.size()] = '\0';
    return std::exchange(next_, next_ + text.size() + 1);
  }

 private:
  char* next_;
};

}  // namespace weft::tools
