#pragma once

#include <map>
#include <mutex>

#include "trace/writer.hpp"
#include "wire/records.hpp"

namespace weft::collector {

// The host's own time, which every other clock is mapped onto. It runs on through a suspend.
trace::Nanos host_time();

// Whether the kernel trusts the cycle counter.
bool cycle_counter_is_usable();

// Writes the anchors that tie the clocks in the records to the host's.
class Clocks {
 public:
  static constexpr trace::ClockId kProbeClock{0};

  Clocks(trace::Writer& writer, bool use_cycle_counter);

  // Call before draining. It writes an anchor when one is due, or if this is a segment's last call.
  void update(bool is_last = false);

  // A recent reading of the probe's clock, and the first.
  [[nodiscard]] trace::Ticks ticks() const { return ticks_; }
  [[nodiscard]] trace::Ticks first_ticks() const { return first_.ticks; }
  // About how long that many of its ticks are.
  [[nodiscard]] trace::Nanos nanos_in(trace::Ticks ticks) const {
    return static_cast<trace::Nanos>(std::min(static_cast<double>(ticks) * nanos_per_tick_, 1e18));
  }

  [[nodiscard]] trace::ClockId id(wire::Clock clock) const {
    if (clock == wire::Clock::kMonotonic) return monotonic_.anchor.clock;
    return clock == wire::Clock::kRealtime ? realtime_.anchor.clock : kProbeClock;
  }
  // Whether a span could have happened during this recording. Drivers report some that can't.
  [[nodiscard]] bool is_possible(const wire::SpanPlace& span) const;
  [[nodiscard]] uint64_t wall_clock_steps() const { return realtime_.steps; }

  // These two are for times that the program gives, and workers call them at the same time.
  struct Times {
    trace::ClockId clock;
    trace::Ticks start;
    trace::Ticks end;
  };
  // Nothing if the span can't lie in this recording.
  std::optional<Times> place(const wire::TrackSpan& span);
  void synchronise(const wire::ForeignClock& clock, uint64_t ticks, uint64_t time);

 private:
  // The kernel slews it as it does the host's, so one anchor holds until the clock is set or the
  // host suspended. From then on it counts as another clock.
  struct SystemClock {
    clockid_t source;
    uint16_t first_id;
    trace::Anchor anchor;
    uint16_t steps = 0;
  };
  static constexpr uint16_t kIdsOfASystemClock = 1U << 14;
  static constexpr uint16_t kFirstForeignId = 2 * kIdsOfASystemClock;

  trace::Anchor follow(SystemClock& clock);
  [[nodiscard]] trace::Anchor foreign_anchor(trace::ClockId clock, trace::Ticks ticks,
                                             uint64_t time) const;
  [[nodiscard]] trace::Nanos host_time_of(uint64_t monotonic) const;
  trace::Anchor* latest_anchor(const wire::ForeignClock& clock);

  trace::Writer* writer_;
  bool use_cycle_counter_;
  trace::Anchor first_;
  trace::Nanos last_anchor_ = 0;
  trace::Nanos latest_time_ = 0;
  trace::Nanos next_anchor_ = 0;
  trace::Ticks ticks_ = 0;
  double nanos_per_tick_ = 1;
  SystemClock realtime_{CLOCK_REALTIME, 1};
  SystemClock monotonic_{CLOCK_MONOTONIC, kIdsOfASystemClock};
  trace::Ticks earliest_realtime_ = UINT64_MAX;
  trace::Ticks latest_realtime_ = 0;

  std::mutex foreign_mutex_;
  std::map<uint64_t, trace::Anchor> foreign_;  // The latest of each.
};

}  // namespace weft::collector
