// What a stream holds. A record is made of 64-bit words and never crosses a chunk:
//
//   word 0    the low 56 bits of the time in ticks, then the Op
//   word 1    a Shape (kEnd has none, and nothing after it)
//   values    as each Op says
//   text      padded to a whole word
//
// Labels live in slots, which belong to the stream. So a stream can be read without any other.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::wire {

enum class Op : uint8_t {
  // On the stream's lane.
  kEnd = 1,
  kEvent,       // values: the attributes of the slot's label
  kNamedEvent,  // the same, with the text as its name
  kRestate,     // values: how many of the open ranges are still open, and the true depth
  kWaited,      // values: when the thread began to wait for a chunk

  // Elsewhere.
  kSpan,        // values: a SpanPlace, then attributes; text: its name, if not the label's
  kStart,       // values: an id; text: its name
  kStop,        // values: the id of a kStart on any stream
  kStartNamed,  // values: 1 if it is recorded; text: its name
  kStopNamed,   // text: the name of a kStartNamed on any stream
  kTrackSpan,   // values: a TrackSpan; text: the track's name, its own
  kPause,       // values: when one of the process began, and when it ended

  // About the stream.
  kOpen,       // values: thread id, the thread's serial number; text: the lane's name, if it is one
  kText,       // text: goes in front of the next record's
  kArguments,  // values: those of the next event; text: their keys as in kDefine, then their texts
  kDefine,     // values: role, traits, the number of keys, that of constants; text: see below

  // Descriptions.
  kNameThread,  // values: thread id, 1 if the program gave it through a tracing API; text: the name
  kNameQueue,   // values: the queue; text: the name
  kDevice,      // values: its number; text: name, UUID, then each property's name and value
  kProblem,     // values: a count; text: kind, detail
  kSyncClock,   // values: a ForeignClock, then a later reading's ticks and time
  kSnapshot,    // values: 1 for a crash; text: the reason
};
// Several texts in one are separated by zero bytes. Those of kDefine are the category, each key (a
// byte of ValueType plus one, then the name), each constant's name and value, and the label's name.

inline constexpr uint32_t kSlots = 2048;
inline constexpr size_t kMaxValues = 32;
inline constexpr size_t kMaxRecordText = 4096;
inline constexpr size_t kMaxText = 1U << 20;

struct Shape {
  uint16_t slot = 0;
  uint16_t values = 0;
  uint32_t text_bytes = 0;

  [[nodiscard]] constexpr size_t words() const {
    return 2 + size_t{values} + ((size_t{text_bytes} + 7) / 8);
  }
};
static_assert(sizeof(Shape) == 8);

enum class Clock : uint64_t { kProbe, kRealtime, kMonotonic };

// The bits of a device's id above these tell runtimes apart.
inline constexpr int kDeviceNumberBits = 16;

struct SpanPlace {
  static constexpr uint64_t kHost = UINT64_MAX;    // as a device: none
  static constexpr uint64_t kMemory = UINT64_MAX;  // as a queue: the track of allocations

  uint64_t device;
  uint64_t queue;
  Clock clock;
  uint64_t start;
  uint64_t end;
};
inline constexpr size_t kSpanPlaceWords = sizeof(SpanPlace) / 8;

// A clock of the program's own, which read `ticks` when CLOCK_MONOTONIC read `time`.
struct ForeignClock {
  uint64_t id;  // 0 for CLOCK_MONOTONIC itself
  double ticks_per_second;
  uint64_t ticks;
  uint64_t time;

  // What CLOCK_MONOTONIC would read if the clock didn't drift. It may be any number, or none.
  [[nodiscard]] long double nominal_time(uint64_t reading) const {
    if (id == 0) return reading;
    return time + (static_cast<int64_t>(reading - ticks) * 1e9L / ticks_per_second);
  }
};

struct TrackSpan {
  ForeignClock clock;
  uint64_t start;
  uint64_t end;
};

// A struct of words as the values of a record.
template <class Struct>
using Words = std::array<uint64_t, sizeof(Struct) / 8>;

constexpr uint64_t first_word(Op op, uint64_t ticks) {
  return ticks << 8 | static_cast<uint8_t>(op);
}
constexpr Op op_of(uint64_t word) { return static_cast<Op>(word & 0xff); }

// `near` is a full reading of the same clock from within some months of the record.
constexpr uint64_t ticks_of(uint64_t word, uint64_t near) {
  return near + (static_cast<int64_t>(word - (near << 8)) >> 8);
}

}  // namespace weft::wire
