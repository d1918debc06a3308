// A range's end is as a rule only a record. These are the open ranges whose ends take more.
#pragma once

#include "probe/categories.hpp"
#include "probe/metrics.hpp"
#include "probe/observer.hpp"
#include "probe/thread_state.hpp"

namespace weft::probe {

struct Watch {
  void* observed = nullptr;  // What the observer made of its begin.
  bool is_capture_range = false;
  bool is_measured = false;
  const Category* captured_as = nullptr;  // If it began during a graph's capture.
  std::string_view name;

  explicit operator bool() const {
    return observed != nullptr || is_capture_range || is_measured || captured_as != nullptr;
  }

  // Call with no stream held. `how` is as for Observer::end.
  void finish(const Seen* how) const;
};

struct WatchedRange {
  Watch watch;
  uint32_t depth;
  uint64_t order;  // Among the thread's.
  Readings readings;
  // A copy of a captured range's name. Names can be new each time, so only longer ones are
  // interned.
  std::array<char, 256> short_name;

  [[nodiscard]] std::string_view name() const {
    const size_t size = watch.name.size();
    return size <= short_name.size() ? std::string_view(short_name.data(), size) : watch.name;
  }
};

// For the range that has just begun. Null without memory.
WatchedRange* push_watched(ThreadState& thread, Stream& stream, const Watch& watch);
// Valid while the stream is held.
WatchedRange& pop_watched(Stream& stream);

// For a thread that ends.
void abandon_watched_ranges(ThreadState& thread);

}  // namespace weft::probe
