// Field numbers and constants from Perfetto's protos/perfetto/trace, a namespace for each message.
#pragma once

#include <cstdint>

namespace weft::formats::perfetto {

using Field = uint32_t;

// 0 stands for no track.
enum class Uuid : uint64_t {};

enum class EventType : uint8_t { kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounter = 4 };

namespace trace_file {
inline constexpr Field kPacket = 1;
}  // namespace trace_file

namespace packet {
inline constexpr Field kClockSnapshot = 6;
inline constexpr Field kTimestamp = 8;
inline constexpr Field kSequenceId = 10;
inline constexpr Field kTrackEvent = 11;
inline constexpr Field kInternedData = 12;
inline constexpr Field kSequenceFlags = 13;
inline constexpr Field kDefaults = 59;
inline constexpr Field kTrackDescriptor = 60;

inline constexpr uint64_t kIncrementalStateCleared = 1;
}  // namespace packet

namespace packet_defaults {
inline constexpr Field kTrackEventDefaults = 11;
inline constexpr Field kClockId = 58;
}  // namespace packet_defaults

namespace track_event_defaults {
inline constexpr Field kTrackUuid = 11;
}  // namespace track_event_defaults

namespace clock_snapshot {
inline constexpr Field kClocks = 1;
}  // namespace clock_snapshot

namespace clock {
inline constexpr Field kId = 1;
inline constexpr Field kTimestamp = 2;
inline constexpr Field kIsIncremental = 3;

inline constexpr uint64_t kBootTime = 6;
inline constexpr uint64_t kFirstOfSequence = 64;
}  // namespace clock

namespace interned_data {
inline constexpr Field kCategories = 1;
inline constexpr Field kEventNames = 2;
inline constexpr Field kAnnotationNames = 3;
inline constexpr Field kAnnotationStrings = 29;
}  // namespace interned_data

// The entries of all four of those tables.
namespace interned_string {
inline constexpr Field kIid = 1;
inline constexpr Field kText = 2;
}  // namespace interned_string

namespace track_event {
inline constexpr Field kCategoryIids = 3;
inline constexpr Field kAnnotations = 4;
inline constexpr Field kType = 9;
inline constexpr Field kNameIid = 10;
inline constexpr Field kTrackUuid = 11;
inline constexpr Field kDoubleCounterValue = 44;
inline constexpr Field kFlowIds = 47;
inline constexpr Field kTerminatingFlowIds = 48;
}  // namespace track_event

namespace annotation {
inline constexpr Field kNameIid = 1;
inline constexpr Field kBool = 2;
inline constexpr Field kUnsigned = 3;
inline constexpr Field kSigned = 4;
inline constexpr Field kDouble = 5;
inline constexpr Field kString = 6;
inline constexpr Field kPointer = 7;
inline constexpr Field kStringIid = 17;
}  // namespace annotation

namespace track_descriptor {
inline constexpr Field kUuid = 1;
inline constexpr Field kName = 2;
inline constexpr Field kProcess = 3;
inline constexpr Field kThread = 4;
inline constexpr Field kParentUuid = 5;
inline constexpr Field kCounter = 8;
}  // namespace track_descriptor

namespace process_descriptor {
inline constexpr Field kPid = 1;
inline constexpr Field kName = 6;
inline constexpr Field kLabels = 8;
}  // namespace process_descriptor

namespace thread_descriptor {
inline constexpr Field kPid = 1;
inline constexpr Field kTid = 2;
inline constexpr Field kName = 5;
}  // namespace thread_descriptor

}  // namespace weft::formats::perfetto
