// The terms that describe an event, from the probe through to the reports. The numbers are stored
// in traces, so they never change.
#pragma once

#include <cstdint>

namespace weft {

enum class Role : uint8_t {
  kBegin = 0,           // opens a range on a lane
  kEnd = 1,             // closes the lane's innermost range
  kAbandon = 2,         // closes the lane's innermost range, whose true end is unknown
  kMark = 3,            // an instant
  kSpan = 4,            // has a start and an end of its own, and may overlap others
  kUnfinishedSpan = 5,  // a span whose end is unknown
};
inline constexpr Role kLastRole = Role::kUnfinishedSpan;

// What reports need to know about an event without knowing its runtime.
using Traits = uint32_t;
inline constexpr Traits kSymbol = 1U << 0;         // the name is a linker symbol
inline constexpr Traits kCommunication = 1U << 1;  // device work that exchanges data with peers
inline constexpr Traits kTransfer = 1U << 2;       // device work that copies memory
inline constexpr Traits kWaits = 1U << 3;          // a call that blocks until a device catches up
inline constexpr Traits kFailed = 1U << 4;         // the end of a call that returned an error
inline constexpr Traits kApiCall = 1U << 5;        // a call into a runtime, not an annotation
inline constexpr Traits kOverhead = 1U << 6;       // Weft's own time, not an event of the program
inline constexpr Traits kLaunches = 1U << 7;       // a call that yields device work unless it fails
inline constexpr Traits kCounter = 1U << 8;    // a mark whose one attribute is a counter's value
inline constexpr Traits kPaused = 1U << 9;     // a span in which its process did not record
inline constexpr Traits kMeasured = 1U << 10;  // an end whose attributes are its range's metrics

enum class ValueType : uint8_t {
  kUnsigned = 0,
  kSigned = 1,
  kReal = 2,  // the bits of a double
  kBytes = 3,
  kAddress = 4,
  kText = 5,
  kLinkOut = 6,  // a call's id, unique in its process and rising with time
  kLinkIn = 7,   // the id of the call that caused this event
  // An arrow leads from an event with a flow's id as "out" to the next with it as "in".
  kFlowOut = 8,  // These ids belong to the process,
  kFlowIn = 9,
  kGlobalFlowOut = 10,  // and these to the trace.
  kGlobalFlowIn = 11,
};
inline constexpr ValueType kLastValueType = ValueType::kGlobalFlowIn;

// A process has two series of ids for calls, which this bit tells apart. Each rises by itself.
inline constexpr uint64_t kSecondLinkSeries = uint64_t{1} << 47;

// Analyses trust links, so only adapters make them.
constexpr bool is_for_users(ValueType type) {
  return type <= kLastValueType && type != ValueType::kLinkOut && type != ValueType::kLinkIn;
}

}  // namespace weft
