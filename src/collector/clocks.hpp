#pragma once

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
  Clocks(trace::Writer& writer, bool use_cycle_counter);

  // Call before draining. It writes an anchor when one is due, or if this is the last call.
  void update(bool is_last = false);

  // A recent reading of the probe's clock.
  [[nodiscard]] trace::Ticks ticks() const { return ticks_; }
  [[nodiscard]] trace::ClockId id(wire::Clock clock) const {
    return clock == wire::Clock::kRealtime ? realtime_ : kProbeClock;
  }
  // Whether a span could have happened during this recording. Drivers report some that can't.
  [[nodiscard]] bool is_possible(const wire::SpanPlace& span) const;
  [[nodiscard]] uint64_t wall_clock_steps() const { return index_of(realtime_) - 1; }

 private:
  static constexpr trace::ClockId kProbeClock{0};

  void follow_wall_clock();

  trace::Writer* writer_;
  bool use_cycle_counter_;
  trace::Nanos start_;
  trace::Nanos next_anchor_ = 0;
  trace::Ticks ticks_ = 0;
  trace::ClockId realtime_{0};
  trace::Anchor realtime_anchor_;
  trace::Ticks earliest_realtime_ = UINT64_MAX;
  trace::Ticks latest_realtime_ = 0;
};

}  // namespace weft::collector
