// What a trace holds, whatever runtime it came from. docs/trace-format.md gives the stored form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/id.hpp"
#include "base/vocabulary.hpp"

namespace weft::trace {

// A reading of some clock, as recorded.
using Ticks = uint64_t;
// In a file: the host's CLOCK_BOOTTIME. From a reader: time since the trace began.
using Nanos = int64_t;

enum class ClockId : uint16_t {};
enum class DeviceId : uint32_t {};
enum class KeyId : uint32_t {};
enum class LabelId : uint32_t {};
enum class ProcessId : uint32_t {};
enum class SchemaId : uint32_t {};
enum class ThreadId : uint32_t {};
enum class TrackId : uint32_t {};

// One collector's run. A trace has one for each `weft run` that wrote to it.
struct Recording {
  std::string host;
  std::string boot_id;  // Recordings that share it share a clock.
  std::string command;
  std::string job;
  std::string weft_version;
  Nanos start = 0;
  int64_t start_unix_ns = 0;
};

// How the recorded command ended.
struct Outcome {
  Nanos time = 0;
  uint32_t exit_code = 0;
  uint32_t signal = 0;  // 0 if it exited by itself
  Nanos user_time = 0;
  Nanos system_time = 0;
  uint64_t peak_rss_bytes = 0;
};

// Opens each segment of a recording but the first.
struct SegmentStart {
  Nanos time = 0;             // It started no earlier.
  uint64_t bytes_before = 0;  // The size of the segment before.
};

// Ends a recording that is a copy of one that went on.
struct Snapshot {
  std::string reason;
  uint64_t last_segment_bytes = 0;  // That segment may be a link to a file that has grown since.
};

struct Process {
  ProcessId id{};
  uint32_t pid = 0;
  uint32_t parent_pid = 0;
  std::string name;
  std::optional<uint32_t> rank;
  Nanos start = 0;
  std::optional<Nanos> end;
};

struct Thread {
  ThreadId id{};
  ProcessId process{};
  uint32_t tid = 0;
  std::string name;
};

struct Property {
  std::string name;
  std::string text;
  std::optional<int64_t> number;  // In place of the text.
  auto operator<=>(const Property&) const = default;
};

struct Device {
  DeviceId id{};
  uint32_t number = 0;  // As the runtime counts them.
  std::string name;
  std::string uuid;  // Tells one device from another across processes.
  std::vector<Property> properties;
};

enum class TrackKind : uint8_t {
  kLane = 0,   // a thread's nested ranges and marks from one source
  kSpans = 1,  // spans and marks, of a device's queue or of a thread
};

struct Track {
  TrackId id{};
  TrackKind kind = TrackKind::kLane;
  ProcessId process{};
  std::optional<ThreadId> thread;
  std::optional<DeviceId> device;
  std::optional<uint64_t> queue;  // The runtime's number for the stream or queue.
  std::string name;
};

// An attribute whose value differs from event to event.
struct Key {
  KeyId id{};
  std::string name;
  ValueType type = ValueType::kUnsigned;
};

// All that events of one sort have in common, but for their name.
struct Schema {
  SchemaId id{};
  Role role = Role::kBegin;
  Traits traits = 0;
  std::string category;
  std::vector<KeyId> keys;          // Each event has one value for each.
  std::vector<Property> constants;  // Attributes that all of them share.
};

// Says that a clock read `ticks` at the host's time `time`.
struct Anchor {
  ClockId clock{};
  Ticks ticks = 0;
  Nanos time = 0;
  Nanos error = 0;
};

// A named counter of something that makes the trace less than whole. See problems.hpp.
struct Problem {
  std::string kind;
  uint64_t count = 0;
  std::string detail;
};

}  // namespace weft::trace
