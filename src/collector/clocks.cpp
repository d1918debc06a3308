#include "collector/clocks.hpp"

#include <algorithm>
#include <cstdlib>

#include "wire/ticks.hpp"

namespace weft::collector {
namespace {

using trace::Anchor;
using trace::Nanos;

constexpr Nanos kSecond = 1'000'000'000;

// Reads a clock between two readings of the host's, and keeps the tightest of several tries.
template <class Read>
Anchor bracket(trace::ClockId clock, Read read) {
  Anchor best{.clock = clock, .error = INT64_MAX};
  for (int attempt = 0; attempt < 8; ++attempt) {
    const Nanos before = host_time();
    const trace::Ticks ticks = read();
    const Nanos half = (host_time() - before) / 2;
    if (half < best.error) best = {clock, ticks, before + half, half};
  }
  return best;
}

}  // namespace

Nanos host_time() { return static_cast<Nanos>(wire::read_clock(CLOCK_BOOTTIME)); }

bool cycle_counter_is_usable() {
  return read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource") ==
         std::string(wire::kCycleCounterSource) + "\n";
}

Clocks::Clocks(trace::Writer& writer, bool use_cycle_counter)
    : writer_(&writer), use_cycle_counter_(use_cycle_counter), start_(host_time()) {
  if (!use_cycle_counter)
    writer.put(Anchor{kProbeClock, static_cast<trace::Ticks>(start_), start_});
  update();
}

void Clocks::update(bool is_last) {
  follow_wall_clock();
  ticks_ = wire::read_ticks(use_cycle_counter_);
  const Nanos now = host_time();
  if (!use_cycle_counter_ || (now < next_anchor_ && !is_last)) return;
  writer_->put(bracket(kProbeClock, wire::read_cycle_counter));
  // If the collector is killed, times past the last anchor rest on the rate between the last two.
  // So those are never much closer together than the stretch that they have to cover.
  next_anchor_ = now + std::min(kSecond, now - start_);
}

// The kernel slews both clocks alike, so one anchor holds until somebody sets the wall clock. From
// then on that counts as another clock.
void Clocks::follow_wall_clock() {
  Anchor now = bracket(realtime_, [] { return wire::read_clock(CLOCK_REALTIME); });
  earliest_realtime_ = std::min(earliest_realtime_, now.ticks);
  latest_realtime_ = std::max(latest_realtime_, now.ticks);
  const Nanos moved =
      static_cast<Nanos>(now.ticks - realtime_anchor_.ticks) - (now.time - realtime_anchor_.time);
  const bool is_first = realtime_ == kProbeClock;
  if (!is_first && std::abs(moved) <= 2000 + now.error + realtime_anchor_.error) return;
  if (index_of(realtime_) == UINT16_MAX) return;
  now.clock = realtime_ = static_cast<trace::ClockId>(index_of(realtime_) + 1);
  writer_->put(realtime_anchor_ = now);
}

bool Clocks::is_possible(const wire::SpanPlace& span) const {
  if (span.start == 0 || span.end < span.start) return false;
  constexpr trace::Ticks kSlack = 3600 * kSecond;  // The collector may be stopped during a drain.
  return span.clock != wire::Clock::kRealtime ||
         (span.start + kSecond >= earliest_realtime_ && span.end <= latest_realtime_ + kSlack);
}

}  // namespace weft::collector
